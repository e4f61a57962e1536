//! A morning's view: `status` of one search and of several, and the plot.

use crate::released::user_with;
use crate::support::{ENDLESS, User, assert_names, column, corridor, eventually, fixture};

const LIMITS: &str = "--memory 40MiB --disk 4GiB";

fn stop(user: &User, levels: &str, dir: &str) {
    user.expect(3, &format!("solve {levels} --plain {LIMITS} --time-limit 100ms --work-dir {dir}"));
}

#[test]
fn several_searches_get_a_row_each_and_the_commands_that_go_on() {
    let user = User::with(&[ENDLESS.to_owned(), corridor(3)]);
    stop(&user, "levels.xsb --level 1", "one");
    stop(&user, "levels.xsb", "all");
    user.expect(0, "solve levels.xsb --level 2 --objective pushes/moves --work-dir done");

    let run = user.expect(2, "status one missing all done");
    assert_names(&run.err, &["missing"]);
    let rows = Vec::from_iter(run.out.lines().map(|row| Vec::from_iter(row.split_whitespace())));
    assert_eq!(rows[1][..4], ["one", "1", "moves", "stopped"]);
    assert_eq!(rows[2][..4], ["all", "levels.xsb", "moves", "stopped"]);
    assert_eq!(rows[3][..6], ["done", "2", "pushes/moves", "optimal", "3", "3/3"]);
    let commands =
        Vec::from_iter(run.out.lines().filter_map(|line| line.strip_prefix("to go on: ")));
    assert_eq!(commands, ["one", "all"].map(|dir| format!("sokolean resume {dir} {LIMITS}")));
    assert_names(&user.expect(0, "status one").out, &[commands[0]]);

    let run = user.expect(0, "status one done --json");
    assert_eq!(column(&run, "work_dir"), ["one", "done"]);
    let done = &run.json()[1];
    assert!(
        ["forecast_seconds", "forecast_disk_bytes"]
            .iter()
            .all(|it| done.get(it).unwrap().is_null())
    );
}

/// Makes a stored search seem to have taken seconds where it took milliseconds.
fn slow_down(manifest: &std::path::Path) {
    let bytes = std::fs::read(manifest).unwrap();
    let end = 16 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let mut head: serde_json::Value = serde_json::from_slice(&bytes[16..end]).unwrap();
    let slow = |time: &mut serde_json::Value| *time = (1000 * time.as_u64().unwrap()).into();
    slow(&mut head["millis"]);
    head["history"].as_array_mut().unwrap().iter_mut().for_each(|rise| slow(&mut rise[0]));
    let head = serde_json::to_vec(&head).unwrap();
    let length = (head.len() as u32).to_le_bytes();
    let all = [&bytes[..12], &length, &head, &bytes[end..bytes.len() - 4]].concat();
    std::fs::write(manifest, [&all[..], &crc32fast::hash(&all).to_le_bytes()].concat()).unwrap();
}

#[test]
fn a_stopped_proof_has_a_forecast_in_every_view() {
    let user = user_with("v2-aspiration", "w");
    assert_names(&user.expect(0, "status w").out, &["none yet"]);
    slow_down(&user.path("w/sokolean.manifest"));
    let record = user.expect(0, "status w --json").json().remove(0);
    assert!(record["forecast_seconds"].as_f64().unwrap() > 0.0);
    assert!(record["forecast_disk_bytes"].as_u64() > record["peak_disk_bytes"].as_u64());
    assert_names(&user.expect(0, "status w").out, &["a proof in ", " of disk"]);
    assert_names(&user.expect(0, "status w w").out, &["second"]);
    user.expect(0, "export w -o night.svg");
    assert_names(&user.read("night.svg"), &["a proof in ", "forecast end"]);
    assert!(user.expect(0, "resume w --json").json()[0]["forecast_seconds"].is_null());
}

#[test]
fn a_proof_that_is_too_large_warns_of_the_disk_while_it_runs() {
    let user = User::with(&[std::fs::read_to_string(fixture("plaza.xsb")).unwrap()]);
    user.write("log", "");
    let job = user.start("solve levels.xsb --threads 1 --disk 200MiB --work-dir w --json 2>log");
    eventually(|| user.read("log").contains("the disk will not last").then_some(()));
    job.signal("INT");
    assert!(
        job.wait().json()[0]["forecast_seconds"].is_null(),
        "its end is too far off to foretell"
    );
    assert_eq!(user.read("log").matches("the disk will not last").count(), 1);
    // A tuning that ends just before the stop lifts the warning, until the bound stands still again.
    let status = eventually(|| {
        let status = user.expect(0, "status w").out;
        status.contains("the disk will not last").then_some(status).or_else(|| {
            user.expect(3, "resume w --threads 1 --disk 200MiB --time-limit 2s");
            None
        })
    });
    assert_names(&status, &["room for 200 MiB"]);
}

#[test]
fn the_command_that_goes_on_drops_the_cap_that_stopped_the_run() {
    let user = User::with(&[ENDLESS]);
    user.expect(3, "solve levels.xsb --plain --memory 40MiB --disk 200KB --work-dir w");
    assert!(user.expect(0, "status w").out.ends_with("sokolean resume w --memory 40MiB\n"));
}

#[test]
fn a_plot_is_well_formed_whatever_the_title() {
    let user = User::with(&[format!("; <script>&\u{1b}\u{ffff}\n\n{ENDLESS}")]);
    let job = user.start("solve levels.xsb --plain --checkpoint-every 50ms --work-dir w");
    let has_bound = |it: &serde_json::Value| it["lower_bound"].as_u64() > Some(0);
    eventually(|| user.run("status w --json").json().iter().any(has_bound).then_some(()));
    job.signal("INT");
    assert_eq!(job.wait().code, 3);
    user.expect(0, "export w -o night.svg");
    let svg = user.read("night.svg");
    assert_names(
        &svg,
        &["&lt;script&gt;&amp;\u{fffd}\u{fffd}", "lower bound", "disk, ", "<polyline"],
    );
    assert!(svg.starts_with("<svg") && svg.trim_end().ends_with("</svg>") && !svg.contains("NaN"));
}

#[test]
fn a_plot_needs_a_search_and_replaces_no_level_file() {
    let user = User::with(&[corridor(1), corridor(2)]);
    user.expect(0, "solve levels.xsb --work-dir all");
    user.expect(0, "solve levels.xsb --level 1 --work-dir one");
    user.write("mine.svg", corridor(1));
    for (arguments, named) in [
        ("levels.xsb -o a.svg", "work directory"),
        ("all -o mine.svg", "level file"),
        ("one -o mine.svg", "level file"),
    ] {
        assert_names(&user.expect(2, &format!("export {arguments}")).err, &[named]);
    }
    assert_eq!(user.read("mine.svg"), corridor(1));
    user.expect(0, "export one -o a.svg");
}

#[test]
fn a_csv_has_the_fields_of_the_json_and_no_formula() {
    let titled = |title: &str| format!("{}Title: {title}\n", corridor(1));
    let user =
        User::with(&[titled("=1+1"), titled("Żuk, \"the\" first"), "####\n#$@.#\n####\n".into()]);
    let json = user.expect(1, "solve levels.xsb --json -o all.csv").json();
    let text = user.read("all.csv");
    let mut table = csv::Reader::from_reader(text.strip_prefix('\u{feff}').unwrap().as_bytes());
    assert!(table.headers().unwrap().iter().eq(json[0].as_object().unwrap().keys()));
    let rows = Vec::from_iter(table.records().map(Result::unwrap));
    assert!(rows[0].iter().take(7).eq(["1", "'=1+1", "optimal", "moves", "R", "1", "1"]));
    assert_eq!([&rows[1][1], &rows[2][2], &rows[2][4]], ["Żuk, \"the\" first", "unsolvable", ""]);
    user.expect(0, "export levels.xsb --level 1 -o one.csv");
    assert!(user.read("one.csv").starts_with("level,title,"));
}
