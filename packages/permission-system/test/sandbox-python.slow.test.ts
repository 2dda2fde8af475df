import { expect, test } from "vitest";
import { confinedIn, isNested, repository } from "./confined.ts";

const TESTS = `import multiprocessing, socket, tempfile, unittest
class Test(unittest.TestCase):
    def test_what_tests_do(self):
        with multiprocessing.Manager() as manager, tempfile.TemporaryFile() as file, socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname()).close()
            self.assertEqual((manager.list([1])[0], file.write(b"x")), (1, 1))
`;

test.skipIf(isNested)(
  "a virtual environment is made, its tests pass and the work is committed, all confined",
  async () => {
    const box = repository({ ".gitignore": ".venv\n__pycache__\n" }, { "test_all.py": TESTS });
    const { run } = await confinedIn(box);
    expect(await run("python3 -m venv --without-pip .venv")).toMatchObject({ failed: false });
    expect((await run("source .venv/bin/activate && python -m unittest")).output).toMatch(/Ran 1 test.*OK$/s);
    await run("git add -A && git commit -qm tests");
    expect(box.git("show", "--name-only", "--format=%s")).toBe("tests\n\ntest_all.py");
  },
);
