import { Type } from "typebox";

const Action = Type.Enum(["allow", "ask", "deny"]);

const Outcome = Type.Union([
  Action,
  Type.Object(
    { action: Action, reason: Type.Optional(Type.String({ description: "Told to the model when the rule blocks." })) },
    { additionalProperties: false },
  ),
]);

const flag = (description: string) => Type.Optional(Type.Boolean({ description, expected: "true or false" }));

/** Every key but `permission`, whose rules are checked one by one. */
export const Settings = Type.Object({
  yoloMode: flag("Start in yolo mode: what would ask is allowed, and what is denied stays denied."),
  permissionReviewLog: flag("Write decisions to a log in the agent folder. On unless false."),
  piInfrastructureReadPaths: Type.Optional(
    Type.Array(Type.String({ minLength: 1 }), {
      description: "More folders, or patterns, that are free to read.",
      expected: "a list of paths",
    }),
  ),
  shellTools: Type.Optional(
    Type.Record(
      Type.String(),
      Type.Object({ commandArgument: Type.String({ minLength: 1 }), workdirArgument: Type.Optional(Type.String()) }),
      {
        description: "Tools that run shell commands, by name. They are judged as bash is.",
        expected: 'like { "tool": { "commandArgument": "cmd" } }',
      },
    ),
  ),
});

const IGNORED_KEYS = [
  "authorizerChain",
  "debugLog",
  "doublePressToConfirm",
  "forwardingTimeoutMs",
  "promptFieldMaxWidth",
  "promptMaxRows",
  "reviewLogFieldMaxWidth",
  "showPersistenceSummary",
  "toolInputPreviewMaxLength",
  "toolTextSummaryMaxLength",
];

/** A policy file. It is published as config.schema.json. */
export const Config = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    permission: Type.Optional(
      Type.Record(Type.String(), Type.Union([Outcome, Type.Record(Type.String(), Outcome)]), {
        description: 'Rules by surface, then by pattern. The last match wins, and "*" is the fallback.',
      }),
    ),
    ...Settings.properties,
    ...Object.fromEntries(
      IGNORED_KEYS.map((key) => [key, Type.Optional(Type.Unknown({ description: "Accepted and ignored." }))]),
    ),
  },
  {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "pi-kin permission policy",
    additionalProperties: false,
  },
);
