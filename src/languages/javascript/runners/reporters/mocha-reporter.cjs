// @ts-check
// A reporter for mocha that also lists the tests which `.only` or a failed hook kept from running.
"use strict";

const { realpathSync } = require("node:fs");
const { describeError, emit, emitCase, emitProgress, hints, selection } = require("./events.cjs");

/**
 * @typedef {{ file?: string, type: string, title: string, parent?: Suite, titlePath(): string[] }} Runnable
 * @typedef {{ file?: string, tests: Runnable[], suites: Suite[], bail(on: boolean): void }} Suite
 * @typedef {import("node:events").EventEmitter & { suite: Suite }} Runner
 * @typedef {{ status: import("./events.cjs").Status, message?: string }} Result
 */

/**
 * @param {Suite} suite
 * @returns {Suite[]}
 */
function withDescendants(suite) {
  return [suite, ...suite.suites.flatMap(withDescendants)];
}

/**
 * Selects after loading, since any spec file may hold root hooks that the others need.
 * @param {Suite} root
 */
function keepSelected(root) {
  const files = selection();
  if (!files) return;
  /** @param {{ file?: string }} item */
  const isSelected = ({ file }) => !file || files.has(realpathSync(file));
  root.suites = root.suites.filter(isSelected);
  root.tests = root.tests.filter(isSelected);
}

/**
 * Keeps the picked tests, in the order that is asked for. mocha's own `--grep` still applies.
 * @param {Suite} root
 */
function followHints(root) {
  const { ids, names, reversed, stops } = hints();
  const picked = new Set(ids);
  const titles = names.map((name) => new RegExp(`^${name}$`));
  /** @param {Runnable} test */
  const isPicked = (test) =>
    picked.has(test.titlePath().join(" > ")) || titles.some((title) => title.test(test.title));
  for (const suite of withDescendants(root)) {
    suite.bail(stops);
    if (picked.size > 0 || titles.length > 0) suite.tests = suite.tests.filter(isPicked);
    if (reversed) {
      suite.tests.reverse();
      suite.suites.reverse();
    }
  }
}

module.exports = class Reporter {
  /** @param {Runner} runner */
  constructor(runner) {
    emit("start");
    keepSelected(runner.suite);
    /** @type {Map<Runnable, Result>} */
    const results = new Map();
    for (const suite of withDescendants(runner.suite)) {
      for (const test of suite.tests) results.set(test, { status: "skipped" });
    }
    followHints(runner.suite);
    /** @type {Set<Runnable>} */
    const finished = new Set();
    /** @type {(test: Runnable & { retriedTest?(): Runnable | undefined }, result: Result) => void} */
    const record = (test, result) => {
      const original = test.retriedTest?.() ?? test;
      finished.add(original);
      if (results.get(original)?.status === "failed") return;
      results.set(original, result);
      emitProgress(original.titlePath(), original.file, result.status, result.message);
    };

    runner.on("pass", (test) => record(test, { status: "passed" }));
    runner.on("pending", (test) => record(test, { status: "skipped" }));
    runner.on("fail", (/** @type {Runnable} */ failed, error) => {
      const message = describeError(error);
      console.log(`FAILED ${failed.titlePath().join(" > ")}\n${message}\n`);
      const suites = failed.type === "hook" && failed.parent ? withDescendants(failed.parent) : [];
      const blocked = suites.flatMap((suite) => suite.tests).filter((test) => !finished.has(test));
      for (const test of blocked.length > 0 ? blocked : [failed]) {
        record(test, { status: "failed", message });
      }
    });
    runner.once("end", () => {
      const counts = { passed: 0, failed: 0, skipped: 0 };
      for (const [test, { status, message }] of results) {
        emitCase(test.titlePath(), test.file, status, message);
        counts[status] += 1;
      }
      emit("end");
      console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
    });
  }
};
