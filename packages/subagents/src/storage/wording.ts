// What a model reads about stored runs.

export const storageProblems = {
  pruned: "its transcript has been pruned or removed",
  newer: "a newer version of this extension stored it",
  notSaved: (folder: string, problem: string): string =>
    `The subagent was not started, because its transcript could not be written in ${folder}: ${problem}. Tell the user.`,
};

export const cutNotes = {
  saved: (kilobytes: number, file: string): string => `\n\n[Cut at ${kilobytes} KB. The whole text is in ${file}]`,
  lost: (kilobytes: number, problem: string): string =>
    `\n\n[Cut at ${kilobytes} KB. The whole text could not be saved: ${problem}]`,
};

/** Opens a fork's transcript while its inherited history is stored elsewhere. */
export const historyLeftOut = (parentSession: string | undefined): string =>
  `This subagent also had its parent's conversation up to this point, which is not repeated here.${parentSession ? ` It is in ${parentSession}` : ""}`;
