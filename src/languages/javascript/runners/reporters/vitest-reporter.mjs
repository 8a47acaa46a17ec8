// @ts-check
// A reporter for vitest. Its JSON report shows `test.fails` as a pass and omits a hook's error.

import { createRequire } from "node:module";

/** @type {typeof import("./events.cjs")} */
const events = createRequire(import.meta.url)("./events.cjs");
const { describeError, emit, emitCase, emitProgress } = events;

/**
 * @typedef {object} Task A file, a suite or a test.
 * @property {string} name
 * @property {string} mode
 * @property {string} [filepath]
 * @property {boolean} [fails]
 * @property {Task} [suite]
 * @property {Task} [file]
 * @property {Task[]} [tasks]
 * @property {{ state: string, errors?: unknown[] }} [result]
 * @typedef {{ state: { getFiles(): Task[] } }} Vitest
 */

/** @param {Task} task */
function errorsOf(task) {
  return (task.result?.errors ?? []).map(describeError).join("\n");
}

/**
 * @param {Task} task
 * @param {string[]} titles
 * @param {string | undefined} file
 * @param {string} hookError What went wrong in an enclosing suite.
 */
function report(task, titles, file, hookError) {
  const errors = errorsOf(task);
  const state = task.result?.state;
  if (task.tasks?.length === 0) {
    if (errors && !/No test (suite )?found in/.test(errors)) {
      emit("load_error", { file, message: errors });
    }
  } else if (task.tasks) {
    for (const child of task.tasks) report(child, [...titles, child.name], file, errors || hookError);
  } else if (state === "fail" || (hookError && task.mode !== "todo")) {
    emitCase(titles, file, "failed", errors || hookError);
  } else if (state === "pass") {
    emitCase(titles, file, task.fails ? "skipped" : "passed");
  } else if ([state, task.mode].some((word) => word === "skip" || word === "todo")) {
    emitCase(titles, file, "skipped");
  } else {
    emit("error", { message: `${titles.join(" > ")} did not finish` });
  }
}

export default class Reporter {
  /** @type {Vitest | undefined} */
  vitest;

  /** @param {Vitest} vitest */
  onInit(vitest) {
    this.vitest = vitest;
  }

  /** @param {{ task?: Task }} test */
  onTestCaseResult({ task }) {
    const state = task?.result?.state;
    if (!task || task.fails || (state !== "pass" && state !== "fail")) return;
    const titles = [task.name];
    for (let suite = task.suite; suite && !suite.filepath; suite = suite.suite) {
      titles.unshift(suite.name);
    }
    const status = state === "pass" ? "passed" : "failed";
    emitProgress(titles, task.file?.filepath, status, errorsOf(task));
  }

  /** @param {{ task?: Task }} file */
  onTestModuleEnd({ task }) {
    if (task?.tasks?.length === 0 && errorsOf(task)) emit("load_warning");
  }

  /** The hook's name up to vitest 3, which calls both. */
  onFinished() {
    this.onTestRunEnd();
  }

  onTestRunEnd() {
    if (!this.vitest) return;
    for (const file of this.vitest.state.getFiles()) report(file, [], file.filepath, "");
    this.vitest = undefined;
    emit("end");
  }
}
