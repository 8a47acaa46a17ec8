// @ts-check
// A reporter for `node --test`. Its own reporters give neither a test's file nor why a file failed.
"use strict";

const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { describeError, emit, emitCase } = require("./events.cjs");

const KEPT_OUTPUT = 8000;
/** The files in which a test never settled. Node cancels the tests after it with the same error. */
const stalled = new Set();

/**
 * @typedef {{ cause?: unknown, failureType?: string, signal?: string }} Failure
 * @typedef {object} Data
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {string} [message]
 * @property {unknown} [skip]
 * @property {unknown} [todo]
 * @property {unknown} [expectFailure]
 * @property {{ type?: string, error?: Failure }} [details]
 */

/** @param {Data} data */
function fileOf({ file }) {
  return file?.startsWith("file:") ? fileURLToPath(file) : file && resolve(file);
}

/**
 * @param {string | undefined} file
 * @param {Failure} error
 * @param {string} message
 */
function reportFile(file, { failureType, signal }, message) {
  if (failureType === "testTimeoutFailure") {
    emit("error", { kind: "timed_out", message: `${file} outlasted the runner's time limit` });
  } else if (signal) {
    emit("error", { kind: "killed", message: `${file} was killed by ${signal}` });
  } else if (failureType === "cancelledByParent" || failureType === "testAborted") {
    emit("error", { message: `${file} was cancelled` });
  } else {
    emit("load_error", { file, message });
  }
}

/**
 * @param {Data} data
 * @param {string[]} titles
 * @param {string} output What the file wrote to stderr.
 */
function report(data, titles, output) {
  const file = fileOf(data);
  const error = data.details?.error;
  const message = error ? describeError(error.cause ?? error) : "";
  if (data.nesting === 0 && resolve(data.name) === file) {
    // A file stands in for its tests when it has none, or when its process failed.
    if (error) reportFile(file, error, output || message);
  } else if (stalled.has(file) && error?.failureType === "cancelledByParent") {
    // It never started, so it has no result.
  } else if (data.details?.type === "suite") {
    if (!error || error.failureType === "subtestsFailed") return;
    if (error.failureType === "testCodeFailure") emit("load_error", { file, message });
    else emitCase(titles, file, "failed", message);
  } else if ([data.skip, data.todo, data.expectFailure].some((mark) => mark || mark === "")) {
    emitCase(titles, file, "skipped");
  } else {
    if (message.includes("Promise resolution is still pending")) stalled.add(file);
    emitCase(titles, file, error ? "failed" : "passed", message);
  }
}

/** @param {AsyncIterable<{ type: string, data: Data }>} events */
module.exports = async function* reporter(events) {
  /** @type {string[]} */
  const titles = [];
  /** @type {Map<string | undefined, string>} */
  const outputs = new Map();
  for await (const { type, data } of events) {
    if (type === "test:start") {
      titles[data.nesting] = data.name;
    } else if (type === "test:stderr") {
      const output = (outputs.get(fileOf(data)) ?? "") + data.message;
      outputs.set(fileOf(data), output.slice(-KEPT_OUTPUT));
    } else if (type === "test:pass" || type === "test:fail") {
      report(data, [...titles.slice(0, data.nesting), data.name], outputs.get(fileOf(data)) ?? "");
    }
  }
  emit("end");
  yield "";
};
