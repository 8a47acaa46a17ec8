// @ts-check
// Loaded into each test file's process. `node --test` takes a file that exits with 0 for a pass,
// however many of its tests were still to run.
"use strict";

const { readFileSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");
const { emit } = require("./events.cjs");

const file = process.argv[1];

/** Scripts that merely lie in a test folder, or that a test forks, may exit as they like. */
function holdsTests() {
  try {
    return readFileSync(file, "utf8").includes("node:test");
  } catch {
    return false;
  }
}

if (isMainThread && process.env.NODE_TEST_CONTEXT && holdsTests()) {
  const exit = process.exit;
  process.exit = (...args) => {
    // With --test-force-exit, the runner itself ends the process this way.
    const caller = new Error().stack?.split("\n")[2] ?? "";
    if (!caller.includes("node:internal/test_runner")) {
      emit("error", { message: `process.exit was called while ${file} ran` });
    }
    return exit.apply(process, args);
  };
}
