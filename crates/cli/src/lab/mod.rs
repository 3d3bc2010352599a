//! `kemlane lab`.

mod args;
mod progress;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, process, thread};

use anyhow::Context;
use kemlane_lab::{Lab, Plan, default_cache_dir, report};
use kemlane_pki::{Existing, Output, check_outputs, write_files};

pub(crate) use args::Args;
use progress::Progress;

use crate::args::UsageError;
use crate::signals::Stops;
use crate::terminal::{self, escape_json};

const DEFAULT_OUT: &str = "lab-report";
const FILES: [&str; 4] = ["report.html", "results.json", "results.csv", "bytes.svg"];
/// As a shell reports Ctrl-C.
const INTERRUPTED: i32 = 130;

pub(crate) fn run(args: Args, backend: &str) -> anyhow::Result<()> {
    let (plan, output) = (args.plan().map_err(sort)?, args.output);
    let caption = caption(&plan, backend);
    let cache = output.cache.or_else(default_cache_dir);
    let cache = cache.context("there is no home folder for the cache; name one with --cache")?;
    let lab = Lab::new(plan, &cache).map_err(sort)?;
    exit_on_signal().context("cannot watch for Ctrl-C")?;

    let is_for_people = !output.json && !output.csv;
    let out = output.out.or(is_for_people.then(|| DEFAULT_OUT.into()));
    let files = out.as_deref().map(prepare).transpose()?;
    match (lab.resumable(), output.resume) {
        (0, _) => {}
        (count, true) => terminal::note(&format!("resuming after {count} finished handshakes")),
        (_, false) => terminal::note("starting afresh; --resume would keep an earlier run's rows"),
    }
    let progress = Progress::new();
    let rows = lab.run(output.resume, &|step| progress.show(step))?;
    drop(progress);

    let json = escape_json(&report::json(&rows)) + "\n";
    let csv = report::csv(&rows);
    let printed = terminal::print(&match (output.json, output.csv) {
        (true, _) => json.clone(),
        (_, true) => csv.clone(),
        _ => report::table(&rows),
    });
    if let Some(files) = files {
        let texts = [report::html(&rows, &caption), json, csv, report::svg(&rows)];
        let outputs = [0, 1, 2, 3].map(|it| Output::public(&files[it], texts[it].as_bytes()));
        write_files(&outputs, &[], Existing::Replace)?;
        terminal::note(&format!("the report is {}", files[0].display()));
    }
    printed
}

fn sort(error: kemlane_lab::Error) -> anyhow::Error {
    match error.is_usage() {
        true => UsageError(error.to_string()).into(),
        false => error.into(),
    }
}

/// Finds out before a long run whether its results have a place.
fn prepare(dir: &Path) -> anyhow::Result<[PathBuf; 4]> {
    let made = fs::create_dir_all(dir);
    made.with_context(|| format!("cannot make {}; name another --out", dir.display()))?;
    let files = FILES.map(|name| dir.join(name));
    check_outputs(
        &files.each_ref().map(PathBuf::as_path),
        &[],
        Existing::Replace,
    )?;
    Ok(files)
}

fn caption(plan: &Plan, backend: &str) -> String {
    let (version, arch) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let mut text = format!("Kemlane {version} on {arch}, with the {backend} backend.");
    if cfg!(debug_assertions) {
        text += " This is a debug build, so its CPU times are far too long.";
    }
    if plan.cpu_factor != 1.0 {
        text += &format!(
            " The client's CPU times are multiplied by {}.",
            plan.cpu_factor
        );
    }
    if plan.web_extras {
        text += " Two SCTs and an OCSP staple go with the server's certificate.";
    }
    text
}

fn exit_on_signal() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let mut stops = runtime.block_on(async { Stops::install() })?;
    thread::Builder::new().spawn(move || {
        runtime.block_on(stops.next());
        writeln!(
            io::stderr(),
            "\ninterrupted; the same command with --resume goes on from here"
        )
        .ok();
        process::exit(INTERRUPTED);
    })?;
    Ok(())
}
