//! Decides whether an edit of a data file only adds rows to a table of test cases.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::syntax::tables::{ListName, names_a_row};
use crate::text::globs::has_extension;
use crate::text::path::{file_name, parent};

/// What may stand between the cells of a line, the most telling first.
const SEPARATORS: &[&str] = &["\t", "=>", "->", "|", ";", ",", "=", ":", " "];

/// Whether `new` is the file `old` with more cases, and with each old one as it was.
pub(super) fn only_gains_cases(path: &str, old: &str, new: &str) -> bool {
    let name = file_name(path);
    let mut meaning = ListName::of(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    let meanings = [meaning, ListName::of(file_name(parent(path)))];
    if meanings.iter().any(|it| matches!(it, ListName::Exemptions | ListName::Values)) {
        return false;
    }
    if has_extension(path, "cases tests") {
        meaning = ListName::Cases;
    }
    let parse = |text: &str| match path.rsplit('.').next()? {
        "json" => serde_json::from_str::<CaseData>(text).ok(),
        "toml" => toml::from_str(text).ok(),
        "yaml" | "yml" => serde_saphyr::from_str(text).ok(),
        "jsonl" | "ndjson" => {
            let values = serde_json::Deserializer::from_str(text).into_iter();
            values.collect::<Result<_, _>>().ok().map(CaseData::List)
        }
        _ => None,
    };
    if has_extension(path, "cases csv dat tests tsv txt") {
        return text_only_gains_rows(old, new, meaning);
    }
    parse(old).zip(parse(new)).is_some_and(|(old, new)| new.extends(&old, meaning))
}

/// The content of a structured file. Unlike a parser's own value, it keeps a key that comes twice.
#[derive(PartialEq)]
enum CaseData {
    Scalar(String),
    List(Vec<Self>),
    Map(Vec<(Self, Self)>),
}

impl CaseData {
    /// Whether this value, whose key or file has this meaning, is `old` with at most more rows.
    fn extends(&self, old: &Self, meaning: ListName) -> bool {
        if self == old {
            return true;
        }
        match (old, self) {
            _ if matches!(meaning, ListName::Exemptions | ListName::Values) => false,
            (Self::List(old), Self::List(new)) => {
                let added = added_to(old, new, |old, new| new.is_same_row(old));
                let are_rows = meaning == ListName::Cases || !new.iter().any(Self::is_scalar);
                let keys = |rows: &[Self]| Vec::from_iter(rows.iter().filter_map(Self::row_key));
                are_rows
                    && repeats(keys(new)) == repeats(keys(old))
                    && added.is_some_and(|rows| !rows.iter().any(|it| it.switches_tests()))
            }
            (Self::Map(old), Self::Map(new)) => {
                let is_same = |old: &(Self, Self), new: &(Self, Self)| {
                    old.0 == new.0 && new.1.extends(&old.1, ListName::of(new.0.text()))
                };
                let keys = |all: &[(Self, Self)]| {
                    Vec::from_iter(all.iter().map(|it| it.0.text().to_owned()))
                };
                let has_scalars = new.iter().any(|(_, value)| value.is_scalar());
                let is_row = |(key, value): &&(Self, Self)| {
                    let is_setting = !matches!(value, Self::Map(_)) && is_switch(key.text());
                    (meaning == ListName::Cases || !has_scalars)
                        && !is_setting
                        && !value.switches_tests()
                };
                repeats(keys(new)) == repeats(keys(old))
                    && added_to(old, new, is_same).is_some_and(|rows| rows.iter().all(is_row))
            }
            _ => false,
        }
    }

    /// Whether this is the row `old`. A row that is a group may have gained cases of its own.
    fn is_same_row(&self, old: &Self) -> bool {
        let (Self::Map(was), Self::Map(is)) = (old, self) else { return self == old };
        let is_same = |(old, new): (&(Self, Self), &(Self, Self))| {
            let is_group = || old.0 == new.0 && ListName::of(new.0.text()) == ListName::Cases;
            old == new || (is_group() && new.1.extends(&old.1, ListName::Cases))
        };
        was.len() == is.len() && was.iter().zip(is).all(is_same)
    }

    /// What no other row may have too: its name, or the first cell of a pair.
    fn row_key(&self) -> Option<String> {
        let key = match self {
            Self::Map(cells) => &cells.iter().find(|(key, _)| names_a_row(key.text()))?.1,
            Self::List(cells) if cells.len() == 2 => cells.first()?,
            _ => return None,
        };
        key.is_scalar().then(|| key.text().to_owned())
    }

    fn switches_tests(&self) -> bool {
        let Self::Map(cells) = self else { return false };
        cells.iter().any(|(key, value)| is_switch(key.text()) && value.text() != "false")
    }

    fn is_scalar(&self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    fn text(&self) -> &str {
        if let Self::Scalar(text) = self { text.trim_start_matches('"') } else { "" }
    }
}

/// Whether a key of this name keeps some tests from running.
fn is_switch(key: &str) -> bool {
    ["focus", "only"].contains(&key) || ListName::of(key) == ListName::Exemptions
}

/// The entries of `new` besides those of `old`. `None` unless it has all of those, in their order.
fn added_to<'n, T>(
    old: &[T],
    new: &'n [T],
    is_same: impl Fn(&T, &T) -> bool,
) -> Option<Vec<&'n T>> {
    let mut wanted = old.iter().peekable();
    let added =
        new.iter().filter(|new| wanted.next_if(|old| is_same(old, new)).is_none()).collect();
    wanted.peek().is_none().then_some(added)
}

/// How many of the keys repeat an earlier one.
fn repeats(keys: Vec<String>) -> usize {
    keys.len() - HashSet::<String>::from_iter(keys).len()
}

/// The same for a text, whose rows are its lines if they are all alike, and otherwise its paragraphs.
fn text_only_gains_rows(old: &str, new: &str, meaning: ListName) -> bool {
    let lines = |text: &str| {
        let lines = text.lines().filter(|it| !it.trim().is_empty() && !it.starts_with("# "));
        Vec::from_iter(lines.map(str::to_owned))
    };
    let (was, is) = (lines(old), lines(new));
    let is_regular = |separator: &&&str| {
        let cells = |line: &String| line.matches(**separator).count();
        let is_even = is.iter().all(|it| Some(cells(it)) == was.first().map(cells));
        is.iter().all(|it| cells(it) > 0) && (is_even || !matches!(**separator, " " | ":"))
    };
    let Some(separator) = SEPARATORS.iter().find(is_regular) else {
        let has_paragraphs = old.trim().contains("\n\n");
        let paragraphs = |text: &str| {
            Vec::from_iter(text.split("\n\n").map(|it| it.trim_matches('\n').to_owned()))
        };
        let rows = |text: &str| if has_paragraphs { paragraphs(text) } else { lines(text) };
        return meaning == ListName::Cases
            && added_to(&rows(old), &rows(new), String::eq).is_some();
    };
    let has_names = was.first().and_then(|it| it.split(separator).next()).is_some_and(names_a_row);
    let key = |line: &String| {
        let cells =
            if has_names { line.split_once(separator) } else { line.rsplit_once(separator) };
        cells.unwrap_or_default().0.trim().to_owned()
    };
    let [old_keys, new_keys] = [&was, &is].map(|lines| lines.iter().map(key).collect());
    repeats(new_keys) == repeats(old_keys) && added_to(&was, &is, String::eq).is_some()
}

impl<'de> Deserialize<'de> for CaseData {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(CaseDataReader)
    }
}

/// The visitor that reads [`CaseData`] from any format.
struct CaseDataReader;

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<CaseData, E> {
            Ok(CaseData::Scalar(value.to_string()))
        })*
    };
}

impl<'de> Visitor<'de> for CaseDataReader {
    type Value = CaseData;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_str<E>(self, value: &str) -> Result<CaseData, E> {
        // The quote keeps a text apart from the number that it spells.
        Ok(CaseData::Scalar(format!("\"{value}")))
    }

    fn visit_unit<E>(self) -> Result<CaseData, E> {
        Ok(CaseData::Scalar(String::new()))
    }

    fn visit_none<E: serde::de::Error>(self) -> Result<CaseData, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<CaseData, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(CaseData::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<CaseData, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(CaseData::Map)
    }
}

#[cfg(test)]
mod tests;
