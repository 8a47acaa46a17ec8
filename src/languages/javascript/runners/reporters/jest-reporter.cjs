// @ts-check
// A reporter for jest that notes each result as it comes. jest writes its own only at the end.
"use strict";

const { emit, emitProgress } = require("./events.cjs");

/**
 * @typedef {object} Result
 * @property {string[]} ancestorTitles
 * @property {string} title
 * @property {string} status
 * @property {boolean} [failing]
 * @property {string[]} failureMessages
 */

module.exports = class Reporter {
  /**
   * @param {{ path: string }} file
   * @param {Result} result
   */
  onTestCaseResult({ path }, { ancestorTitles, title, status, failing, failureMessages }) {
    const titles = [...ancestorTitles, title];
    if (status === "failed") emitProgress(titles, path, "failed", failureMessages.join("\n"));
    else emitProgress(titles, path, status === "passed" && !failing ? "passed" : "skipped");
  }

  /**
   * @param {unknown} _file
   * @param {{ testExecError?: unknown }} result
   */
  onTestResult(_file, { testExecError }) {
    if (testExecError) emit("load_warning");
  }
};
