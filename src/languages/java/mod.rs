//! Java, and the other languages of its virtual machine.

use super::Language;

pub static LANGUAGE: Language = Language { name: "Java", grammars: &[] };
