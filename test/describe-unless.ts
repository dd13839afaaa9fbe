/** `describe`, unless a problem keeps the tests from running. They are then skipped, with the reason; CI fails. */
export function describeUnless(problem: string | undefined, name: string, tests: () => void): void {
  if (problem === undefined) {
    describe(name, tests);
  } else if (process.env.CI) {
    test(name, () => {
      throw new Error(problem);
    });
  } else {
    process.stderr.write(`Skipping "${name}". ${problem}\n`);
    describe.skip(`${name} (${problem})`, tests);
  }
}

/** `test`, likewise. In CI the test runs whatever the problem, and so fails. */
export function testUnless(problem: string | undefined): jest.It {
  if (problem === undefined || process.env.CI) return test;
  process.stderr.write(`Skipping a test. ${problem}\n`);
  return test.skip;
}
