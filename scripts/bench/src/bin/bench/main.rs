//! Times treeproof and its peers on any repositories, in turns, so that ratios come from one run.

mod chart;
mod contenders;

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use clap::Parser;
use contenders::{Contender, GIT, GIX};
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Args {
    /// The treeproof binary
    #[arg(long)]
    binary: PathBuf,
    /// Time every command. Those that need a policy are timed where the repository has one
    #[arg(long)]
    all: bool,
    /// Empty the page cache before each run; needs root on Linux
    #[arg(long)]
    cold: bool,
    /// Go on with further rounds for this long on each repository, after the first three
    #[arg(long, default_value_t = 20)]
    seconds: u64,
    /// Write a chart of the main contenders, as SVG
    #[arg(long)]
    chart: Option<PathBuf>,
    #[arg(required = true)]
    repositories: Vec<PathBuf>,
}

struct Timing {
    name: &'static str,
    /// The median, in milliseconds.
    time: f64,
    peak_bytes: u64,
    exit: Option<i32>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut results = Vec::new();
    for repository in &args.repositories {
        let repository = repository.canonicalize()?;
        let scratch = tempfile::tempdir()?;
        let contenders =
            contenders::all(&args.binary.canonicalize()?, &repository, scratch.path(), args.all)?;
        let timings = race(&contenders, &args)?;
        let name = repository.file_name().unwrap_or_default().display().to_string();
        print_table(&name, &timings);
        results.push((name, timings));
    }
    if let Some(path) = args.chart {
        fs::write(path, chart::svg(&results))?;
    }
    Ok(())
}

fn race(contenders: &[Contender], args: &Args) -> Result<Vec<Timing>> {
    const LEAST_ROUNDS: usize = 3;
    const MOST_ROUNDS: usize = 300;
    // This first round also warms the cache.
    let mut timings = contenders.iter().map(|contender| run(contender, false)).collect::<Result<Vec<_>>>()?;
    let mut times = vec![Vec::new(); contenders.len()];
    let deadline = Instant::now() + Duration::from_secs(args.seconds);
    for _ in (0..MOST_ROUNDS).take_while(|&round| round < LEAST_ROUNDS || Instant::now() < deadline) {
        for ((contender, timing), times) in contenders.iter().zip(&mut timings).zip(&mut times) {
            let again = run(contender, args.cold)?;
            if again.exit != timing.exit {
                return Err(
                    format!("{} exited with {:?}, then {:?}", timing.name, timing.exit, again.exit).into()
                );
            }
            timing.peak_bytes = timing.peak_bytes.max(again.peak_bytes);
            times.push(again.time);
        }
    }
    for (timing, mut times) in timings.iter_mut().zip(times) {
        times.sort_by(f64::total_cmp);
        timing.time = times[times.len() / 2];
    }
    Ok(timings)
}

fn run(contender: &Contender, cold: bool) -> Result<Timing> {
    let mut command = contender.command()?;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    if cold {
        rustix::fs::sync();
        fs::write("/proc/sys/vm/drop_caches", "3")?;
    }
    let started = Instant::now();
    let ended = command.spawn()?.wait4()?;
    let time = started.elapsed().as_secs_f64() * 1000.0;
    Ok(Timing { name: contender.name, time, peak_bytes: ended.rusage.maxrss, exit: ended.status.code() })
}

fn print_table(repository: &str, timings: &[Timing]) {
    let time_of =
        |name| timings.iter().find(|timing| timing.name == name).map_or(f64::NAN, |timing| timing.time);
    println!("\n| {repository:<26} |      ms | vs Git | vs gix |  MiB | exit |");
    println!("|----------------------------|--------:|-------:|-------:|-----:|-----:|");
    for Timing { name, time, peak_bytes, exit } in timings {
        let (git, gix, mib) = (time_of(GIT) / time, time_of(GIX) / time, *peak_bytes as f64 / 1_048_576.0);
        let exit = exit.map_or("none".into(), |code| code.to_string());
        println!("| {name:<26} | {time:>7.1} | {git:>5.1}x | {gix:>5.2}x | {mib:>4.0} | {exit:>4} |");
    }
}
