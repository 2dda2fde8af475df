import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { sandbox } from "@pi-kin/testkit/vitest";
import { Type } from "typebox";
import { expect, test } from "vitest";
import { readSettings, writePrivate } from "../src/files.ts";

const properties = { size: Type.Integer({ expected: "a whole number" }), name: Type.String() };
const CLEAN = '{\n  "size": 3,\n  "name": "é//中"\n}\n';
const utf16 = Buffer.from(`\ufeff${CLEAN.replaceAll("\n", "\r\n")}`, "utf16le");

function read(files, options = {}) {
  const box = sandbox(files);
  const { settings, problem } = readSettings(box.path(".pi/s.json"), Type.Object(properties, options));
  return { settings, problem: problem?.replaceAll(box.path(".pi/s.json"), "s.json") };
}

test.each([
  ["as it should be", CLEAN],
  ["with a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", utf16],
  ["in big-endian UTF-16", Buffer.from(utf16).swap16()],
  ["with comments and a trailing comma", '// mine\r{ /* a */ "size": 3, // b\n"name": "é//中", }'],
  ["with no-break spaces from a web page", CLEAN.replaceAll("  ", "\u00a0\u00a0")],
  ["with another package's keys", '{"size": 3, "name": "é//中", "other": [], "__proto__": {"size": 4}}'],
])("a settings file %s", (_, content) => {
  expect(read({ ".pi/s.json": content })).toEqual({ settings: { size: 3, name: "é//中" } });
});

test.each([
  ["no file", {}],
  ["an empty file", { ".pi/s.json": "" }],
  ["only a comment", { ".pi/s.json": "// later\n" }],
  ["a file where its folder should be", { ".pi": "" }],
])("%s gives no settings and no problem", (_, files) => expect(read(files)).toEqual({ settings: {} }));

test.each([
  [{ ".pi/s.json": '{\n"size": 3\n"name": "a"}' }, "s.json:3: comma expected"],
  [{ ".pi/s.json": "{\n“size”: 3}" }, "s.json:2: invalid symbol"],
  [{ ".pi/s.json": "[]" }, "s.json:1: expected an object, { … }"],
  [{ ".pi/s.json/x": "" }, "s.json: not a regular file"],
  [{ ".pi/s.json": " ".repeat(2 ** 20 + 1) }, "s.json: larger than 1 MiB"],
])("bad file %#: one message with the cause", (files, cause) => {
  expect(read(files)).toEqual({ settings: {}, problem: `${cause}. The file is ignored.` });
});

test("a pipe is refused, not waited for", () => {
  const box = sandbox();
  execFileSync("mkfifo", [box.path("s.json")]);
  expect(readSettings(box.path("s.json"), Type.Object(properties)).problem).toContain("not a regular file");
});

test("a bad value is named with its line and the rest holds; a closed schema names strange keys too", () => {
  const files = { ".pi/s.json": '{"$schema": "x",\n"size": "3",\n"name": "a",\n"Size": 1}' };
  const problem = 's.json:2: "size" must be a whole number, so it is ignored.';
  expect(read(files)).toEqual({ settings: { name: "a" }, problem });
  expect(read(files, { additionalProperties: false }).problem).toBe(
    `${problem}\ns.json:4: "Size" is not a setting. There are: size, name.`,
  );
});

test("a setting that is given twice is named with its line, at any depth; another package's is not", () => {
  const twice = read({ ".pi/s.json": '{"size": 1, "other": 1, "other": 2,\n"size": 2}' });
  expect(twice).toEqual({ settings: { size: 2 }, problem: 's.json:2: "size" is given twice, so the last one counts.' });
  const nested = read({ ".pi/s.json": '{"name": {"a": {"b": 1}, "c": {"b": 1,\n\n"b": 2}}}' });
  expect(nested.problem).toContain('s.json:3: "b" is given twice');
});

test("what is stored is its owner's alone, and a failed write leaves nothing behind", () => {
  const box = sandbox({ "taken/x": "" });
  for (const text of ["old", "new"]) writePrivate(box.path("store/a.json"), text);
  expect(readFileSync(box.path("store/a.json"), "utf8")).toBe("new");
  expect(["store", "store/a.json"].map((name) => statSync(box.path(name)).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(() => writePrivate(box.path("taken"), "x")).toThrow();
  expect(readdirSync(box.project).sort()).toEqual(["store", "taken"]);
});
