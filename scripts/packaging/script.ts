/** Runs a script on its arguments. A failure prints its cause, with no stack. */
export async function runScript(main: (args: string[]) => Promise<void>): Promise<void> {
  try {
    await main(process.argv.slice(2));
  } catch (error) {
    console.error(`pi-kin: ${(error as Error).message}`);
    process.exitCode = 1;
  }
}
