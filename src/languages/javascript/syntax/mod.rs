//! The syntax of JavaScript.

use crate::syntax::{Dialect, Grammar};

pub static JAVASCRIPT: Grammar = Grammar {
    extensions: &["js", "mjs", "cjs", "jsx"],
    empty_statement: "",
    dialect: Dialect::JavaScript,
};

pub static TYPESCRIPT: Grammar = Grammar {
    extensions: &["ts", "mts", "cts"],
    empty_statement: "",
    dialect: Dialect::TypeScript,
};

pub static TSX: Grammar =
    Grammar { extensions: &["tsx"], empty_statement: "", dialect: Dialect::Tsx };
