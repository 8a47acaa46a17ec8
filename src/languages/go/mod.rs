//! Go.

use super::Language;

pub static LANGUAGE: Language = Language { name: "Go" };
