//! The names of files and folders in the languages that have no folder of their own.

use crate::languages::files::{Convention, FileRules};

pub static RULES: FileRules = FileRules {
    extensions: "bash bats c cc clj cpp cs cxx dart elm erl ex exs feature fs h hpp hs jl lua m ml \
                 mm nim php pl pm ps1 r rb sh swift t vb zig zsh",
    test_names: "*_spec.rb *_test.rb *_test.exs *_test.dart *.bats *.feature *.t",
    test_folders: "step_definitions Tests *.Test *.Tests *.UnitTests *.IntegrationTests \
                   *.FunctionalTests *.Specs",
    runner_settings: "",
    linter_settings: "",
    build_files: "configure.ac MODULE.bazel SConstruct *.csproj *.fsproj *.vbproj *.sln mix.exs \
                  Package.swift *.cabal dune-project build.zig *.gemspec pubspec.yaml project.clj \
                  deps.edn rebar.config Makefile.PL",
    manifests: &[],
    read_imports: None,
    is_declared_test: None,
    suppressions: &[],
    conventions: &[
        (Convention::SlashComments, "c cc cpp cs cxx dart h hpp m mm php swift zig"),
        (Convention::DashComments, "elm hs lua"),
        (Convention::SpecExtension, "lua rb"),
        (Convention::InlineTestExtension, "clj d erl ex hs jl ml nim rkt zig"),
        (Convention::Interpreter, "perl ruby"),
        (Convention::BuildHelper, BUILD_HELPERS),
        (Convention::SampleFolder, "*.Benchmarks"),
        (Convention::LoadingWord, "dofile include_once require_once require_relative"),
        (Convention::QuotedValues, "c cpp cs dart ex exs h lua php r rb swift"),
    ],
};

const BUILD_HELPERS: &str = "CMakeLists.txt CMakePresets.json *.cmake meson.build meson.options \
                             meson_options.txt Makefile.am BUILD BUILD.bazel *.bzl SConscript dune \
                             *.props *.targets *.vcxproj";
