/** What an attempt and its descendants have cost, against `maxCost`. */
export class Budget {
  private readonly limit: number;
  private readonly above: Budget | undefined;
  private spent = 0;

  constructor(dollars: number | undefined, above: Budget | undefined) {
    this.limit = dollars ?? Infinity;
    this.above = above;
  }

  charge(dollars: number): void {
    this.spent += dollars;
    this.above?.charge(dollars);
  }

  isOwnSpent(): boolean {
    return this.spent >= this.limit;
  }

  /** This budget, or that of a run above. */
  isSpent(): boolean {
    return this.isOwnSpent() || Boolean(this.above?.isSpent());
  }
}
