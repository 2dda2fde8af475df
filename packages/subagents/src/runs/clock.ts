/** A timeout that counts only while nothing holds it. */
export class Clock {
  private left: number;
  private readonly onTimeout: () => void;
  private holds = 0;
  private since = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(seconds: number, onTimeout: () => void) {
    this.left = seconds * 1000;
    this.onTimeout = onTimeout;
    this.run();
  }

  async heldDuring<T>(work: Promise<T>): Promise<T> {
    this.hold();
    try {
      return await work;
    } finally {
      if (--this.holds === 0) this.run();
    }
  }

  /** On its own, it stops the clock for good. */
  hold(): void {
    if (this.holds++ > 0) return;
    clearTimeout(this.timer);
    this.left -= performance.now() - this.since;
  }

  private run(): void {
    this.since = performance.now();
    this.timer = setTimeout(this.onTimeout, Math.max(0, this.left));
  }
}
