//! The syntax of Python.

use crate::syntax::{Dialect, Grammar};

pub static GRAMMAR: Grammar =
    Grammar { extensions: &["py", "pyi"], empty_statement: "pass", dialect: Dialect::Python };
