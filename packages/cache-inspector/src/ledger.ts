import { type Cause, diagnose, type Occasion } from "./causes.ts";
import { compare } from "./requests/compare.ts";
import type { Exchange } from "./requests/exchange.ts";

/** Older rows are dropped. The totals still count them. */
export const MAX_ROWS = 1000;

export interface Break {
  where: string;
  cause: Cause;
  explanation: string;
  expected: boolean;
  /** Tokens of the earlier request that were processed again. */
  tokens: number;
  /** Whether `tokens` comes from the text's length, because the provider has reported no cache figures. */
  estimated: boolean;
  before: string;
  after: string;
}

export interface Row {
  /** From 1, in the order of the answers. */
  number: number;
  /** The child's name, if a child sent it. */
  child?: string;
  sentAt: string;
  model: string;
  /** The request that it was compared with. */
  comparedWith?: number;
  characters: number;
  sharedCharacters: number;
  /** As the provider reported them. `promptTokens` includes `cachedTokens`. */
  promptTokens: number;
  cachedTokens: number;
  failed?: true;
  break?: Break;
}

/** What a provider has said about its cache: only what it read, or what it wrote too. */
export type Reported = "reads" | "writes";

export interface Ledger {
  rows: Row[];
  totals: Record<"requests" | "promptTokens" | "cachedTokens" | "breaks" | "unexpectedBreaks" | "lostTokens", number>;
  /** The models whose provider has reported a cache read or write. For any other, zero reads mean nothing. */
  reporting: Map<string, Reported>;
}

/** One session's line of requests. */
export interface Thread {
  child?: { name: string; sharesHead: boolean };
  /** What its next request is compared with. A child starts with its parent's. */
  last?: Exchange & { number: number; byChild: boolean };
  /** What has happened since, that changes a request by design. */
  occasion?: Occasion;
  /** When its last request with a break was sent. */
  brokeAt?: number;
}

export function createLedger(): Ledger {
  const totals = { requests: 0, promptTokens: 0, cachedTokens: 0, breaks: 0, unexpectedBreaks: 0, lostTokens: 0 };
  return { rows: [], totals, reporting: new Map() };
}

/** Compares an answered request with the thread's last one, and adds its row. */
export function record(ledger: Ledger, thread: Thread, exchange: Exchange): Row {
  const { last, child, occasion } = thread;
  const comparison = compare(last?.parts ?? [], exchange.parts);
  const known = exchange.writtenTokens > 0 ? "writes" : ledger.reporting.get(exchange.model);
  const reported = known ?? (exchange.cachedTokens > 0 ? "reads" : undefined);
  if (reported) ledger.reporting.set(exchange.model, reported);
  const row: Row = {
    number: ++ledger.totals.requests,
    child: child?.name,
    sentAt: new Date(exchange.sentAt).toISOString(),
    model: exchange.model,
    comparedWith: last?.number,
    characters: comparison.laterLength,
    sharedCharacters: comparison.shared,
    promptTokens: exchange.promptTokens,
    cachedTokens: exchange.cachedTokens,
  };
  if (exchange.failed) {
    // Nothing was cached, so the retry is compared with the same request and gets the break, if there is one.
    row.failed = true;
  } else {
    const spawn = last?.byChild ? undefined : child;
    row.break = last && diagnose({ earlier: last, later: exchange, comparison, occasion, spawn, reported });
    thread.last = { ...exchange, parts: comparison.parts, number: row.number, byChild: child !== undefined };
    thread.occasion = undefined;
    if (row.break) thread.brokeAt = exchange.sentAt;
  }
  add(ledger, row);
  return row;
}

function add({ rows, totals }: Ledger, row: Row): void {
  if (rows.push(row) > MAX_ROWS) rows.shift();
  totals.promptTokens += row.promptTokens;
  totals.cachedTokens += row.cachedTokens;
  if (!row.break) return;
  totals.breaks++;
  totals.lostTokens += row.break.tokens;
  if (!row.break.expected) totals.unexpectedBreaks++;
}
