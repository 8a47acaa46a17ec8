//! JavaScript and TypeScript.

use super::Language;

pub static LANGUAGE: Language = Language { name: "JavaScript" };
