//! Reads the rows of a table of test cases, and tells the inputs of each from its expected values.

use regex::regex;

use super::assertions::{AssertionSides, names_expected};
use super::tokens::{RunToken, interior, items};

/// The number of tokens at the start of a statement among which a word must show it to be a table.
const LONGEST_HEAD: usize = 12;

/// The rows in a statement. There are none in a list that is only data for a test.
pub(super) fn rows_in<'a>(tokens: &[RunToken<'a>]) -> Vec<AssertionSides<'a>> {
    let table = regex!(
        "^(for|each|struct|tt|tcs)$|(?i-u:parametri|(cases?|tests|table|examples|vectors|\
         scenarios)$)"
    );
    let error = regex!("(?i-u)^(want|expect)?_?(err|ok$)");
    let mut head = tokens.iter().take(LONGEST_HEAD).take_while(|it| !it.is_literal());
    let is_table = head.any(|it| table.is_match(it.text)) && !has_only_inputs(tokens);
    let has_error_column = tokens.iter().any(|it| it.is_word() && error.is_match(it.text));
    let (mut rows, mut open, mut at) = (Vec::new(), Vec::<usize>::new(), 1);
    while let Some(token) = tokens.get(at) {
        while open.pop_if(|it| *it + tokens[*it].width <= at).is_some() {}
        let is_in_list = open.last().is_some_and(|&it| tokens[it].text != "(");
        let before = tokens[at - 1];
        let is_row = (is_in_list && before.is_any(&["[", "{", ",", ":"]))
            || (token.text == "(" && before.is_any(&["case", "param", "test_case"]));
        let cells = items(interior(tokens, at));
        let found = match keyed_row(&cells) {
            Some(row) if is_row => vec![row],
            _ if !is_table => Vec::new(),
            _ if is_row => Vec::from_iter(plain_row(&cells, has_error_column)),
            _ => pairs(&cells),
        };
        open.extend((found.is_empty() && token.width > 0).then_some(at));
        at += if found.is_empty() { 1 } else { token.width + 1 };
        rows.extend(found);
    }
    rows
}

/// Whether the table names its columns in a string, and the last of them holds no expected value.
fn has_only_inputs(tokens: &[RunToken]) -> bool {
    let Some(at) = tokens.iter().position(|it| it.is_literal()) else { return false };
    let has_header = at >= 2 && tokens[at - 2].text.starts_with("parametri");
    let header = tokens[at].value();
    has_header && !header.rsplit(',').next().is_some_and(|last| is_result(last.trim()))
}

/// Whether a column of this name holds an expected value.
fn is_result(name: &str) -> bool {
    names_expected(name) || regex!("(?i-u)^(out|output|res|result|answer|total)$").is_match(name)
}

/// The name and the value of a cell such as `want: 3`.
fn keyed<'t, 'a>(cell: &'t [RunToken<'a>]) -> Option<(String, &'t [RunToken<'a>])> {
    let [key, separator, value @ ..] = cell else { return None };
    separator.is_any(&[":", "=", "=>"]).then(|| (key.value(), value))
}

/// A row whose cells have names, of which some say that they are expected.
fn keyed_row<'a>(cells: &[&[RunToken<'a>]]) -> Option<AssertionSides<'a>> {
    let mut row = AssertionSides::new(&[], &[]);
    for cell in cells {
        match keyed(cell)? {
            (key, _)
                if ["name", "desc", "description", "title"].contains(&&*key) && cells.len() > 2 => {
            }
            (key, value) if is_result(&key) && key != "total" => row.expected.extend(value),
            (_, value) => row.subject.extend(value),
        }
    }
    (!row.expected.is_empty() && !row.subject.is_empty()).then_some(row)
}

/// A row without names. Its last cell is expected, and so is the one before a cell for an error.
fn plain_row<'a>(cells: &[&[RunToken<'a>]], has_error_column: bool) -> Option<AssertionSides<'a>> {
    let cells: Vec<_> = cells.iter().copied().filter(|cell| keyed(cell).is_none()).collect();
    let is_flag = matches!(cells.last()?, [only] if only.is_any(&["true", "false", "nil"]));
    let expected = if has_error_column && is_flag && cells.len() > 2 { 2 } else { 1 };
    let (inputs, expected) = cells.split_at(cells.len() - expected);
    (!inputs.is_empty()).then(|| AssertionSides::new(&inputs.concat(), &expected.concat()))
}

/// The rows of a map from each input to its expected value.
fn pairs<'a>(cells: &[&[RunToken<'a>]]) -> Vec<AssertionSides<'a>> {
    let pair = |cell: &&[RunToken<'a>]| {
        let (_, value) = keyed(cell).filter(|(_, value)| value.len() <= 2)?;
        cell[0].is_literal().then(|| AssertionSides::new(&cell[..1], value))
    };
    cells.iter().map(pair).collect::<Option<_>>().unwrap_or_default()
}
