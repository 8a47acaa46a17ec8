//! gofmt, which every Go module is set up for.

use crate::checks::automation::ToolSigns;
use crate::checks::formatting::Formatter;

pub(super) const FORMATTER: Formatter = Formatter {
    program: "gofmt",
    reads: "*.go",
    signs: ToolSigns {
        commands: &["gofmt", "go fmt"],
        hooks: "go-fmt gofmt",
        other_modes: "",
        valued_options: "-r",
    },
    is_set_up: |folder| folder.has("go.mod"),
    ignore_file: None,
    arguments: |target| Some([vec!["-w".into()], target.usage.options_among("-s")].concat()),
};
