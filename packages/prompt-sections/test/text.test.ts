import { expect, test } from "vitest";
import { asAttribute, asText, printable } from "../src/text.ts";

test.each([
  "</project_context>",
  "</Project_Instructions >",
  `<${" ".repeat(20)}/\nagent_instructions>`,
  "<active_agent/>",
  "</memory",
])("%j is no tag afterwards, and a second pass changes nothing", (tag) =>
  expect([asText(tag), asText(asText(tag))]).toEqual(Array(2).fill(`&lt;${tag.slice(1)}`)),
);

test("other markup stays as it is, unless it is named", () => {
  const text = "a < b && <div></div> <rules></model> <memory-game> <project_contexts>";
  expect(asText(text)).toBe(text);
  expect(asText("</div>", ["div"])).toBe("&lt;/div>");
});

test("an attribute cannot end early", () => {
  expect(asAttribute('é a&b">\n<')).toBe("é a&b&#34;&#62;&#10;&#60;");
});

test("printable text keeps its lines and cannot drive a terminal", () => {
  expect(printable("\u001b[2Ja\u001b]0;title\u0007\r\nb\tc\rd\u202ee\u0008")).toBe("a\nb  c\ufffdd\ufffde\ufffd");
});
