import { onTestFinished } from "vitest";
import { createSandbox, type Files, type Sandbox } from "./sandbox.ts";
import { createScene, type Scene, type SceneOptions } from "./scene.ts";

export * from "./index.ts";

/** A scene that is taken down when the test ends. */
export async function scene(options: SceneOptions = {}): Promise<Scene> {
  const created = await createScene(options);
  onTestFinished(() => created.close());
  return created;
}

/** Scratch folders that are removed when the test ends. */
export function sandbox(files: Files = {}): Sandbox {
  const created = createSandbox(files);
  onTestFinished(() => created.remove());
  return created;
}
