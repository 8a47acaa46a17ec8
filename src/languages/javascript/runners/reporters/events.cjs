// @ts-check
// Writes the events that `events.rs` reads. Karajan copies this file to a scratch folder.
"use strict";

const { appendFileSync, readFileSync, realpathSync } = require("node:fs");
const { join } = require("node:path");

const KEPT_FROM_EACH_END = 4000;

/**
 * @typedef {"passed" | "failed" | "skipped"} Status
 * @typedef {{ id?: string, name?: string, file?: string, status?: Status }} Place
 * @typedef {Place & { message?: string, kind?: "killed" | "timed_out" }} Fields
 */

/**
 * Appends one event at once, so that it survives a sudden exit.
 * @param {"start" | "case" | "progress" | "load_error" | "load_warning" | "error" | "end"} event
 * @param {Fields} fields
 */
function emit(event, { message = "", ...fields } = {}) {
  if (message.length > 2 * KEPT_FROM_EACH_END) {
    message = `${message.slice(0, KEPT_FROM_EACH_END)}\n...\n${message.slice(-KEPT_FROM_EACH_END)}`;
  }
  // Half of a surrogate pair is not valid in the reader's JSON; the round trip replaces it.
  const line = JSON.stringify({ event, message, ...fields }, (_, value) =>
    typeof value === "string" ? Buffer.from(value).toString() : value,
  );
  appendFileSync(join(__dirname, "events.jsonl"), `${line}\n`);
}

/**
 * @param {string[]} titles The enclosing suites' titles, then the test's own.
 * @param {string | undefined} file
 * @param {Status} status
 * @param {string} [message]
 */
function emitCase(titles, file, status, message) {
  emit("case", { id: titles.join(" > "), name: titles.at(-1), file, status, message });
}

/**
 * A result for the case that the run is stopped before its cases are reported.
 * @type {typeof emitCase}
 */
function emitProgress(titles, file, status, message) {
  emit("progress", { id: titles.join(" > "), name: titles.at(-1), file, status, message });
}

/**
 * @param {unknown} error Anything can be thrown.
 * @returns {string}
 */
function describeError(error) {
  const { name = "Error", message, stack = "" } = Object(error);
  if (typeof message !== "string") return String(error);
  return String(stack).includes(message) ? String(stack) : `${name}: ${message}\n${stack}`;
}

/** @returns {Set<string> | undefined} The real paths of the selected files, unless all are. */
function selection() {
  /** @type {string[] | null} */
  const files = JSON.parse(readFileSync(join(__dirname, "selection.json"), "utf8"));
  return files ? new Set(files.map((file) => realpathSync(file))) : undefined;
}

/** @returns {{ ids: string[], names: string[], reversed: boolean, stops: boolean }} */
function hints() {
  return JSON.parse(readFileSync(join(__dirname, "hints.json"), "utf8"));
}

module.exports = { describeError, emit, emitCase, emitProgress, hints, selection };
