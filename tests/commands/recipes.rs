//! The manual's scripts, run as they are printed.

use crate::support::{ENDLESS, User, assert_names, corridor, eventually};

const MANUAL: &str = include_str!("../../docs/collections.md");
const CLUSTERS: &str = include_str!("../../docs/clusters.md");

fn script_with(word: &str) -> &'static str {
    let mut scripts = MANUAL.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    scripts.find(|script| script.contains(word)).unwrap()
}

#[test]
fn a_slurm_task_checkpoints_and_requeues_itself_alone() {
    let user = User::with(&[vec![ENDLESS.to_owned()], vec![corridor(1); 99]].concat());
    let stand_in = "scontrol() { echo \"$@\" >requeued; }\n";
    user.write("job.sh", stand_in.to_owned() + script_with("#SBATCH"));
    // One task of an array has the array's id as its own.
    let ids = "SLURM_JOB_ID=36 SLURM_ARRAY_JOB_ID=36 SLURM_ARRAY_TASK_ID=0";
    let job = user.start_shell(&format!("{ids} SLURM_CPUS_PER_TASK=1 exec bash job.sh"));
    eventually(|| user.path("work/1-100/level-1/sokolean.manifest").exists().then_some(()));
    job.signal("TERM");
    job.wait();
    assert_eq!(user.read("requeued"), "requeue 36_0\n");
    assert_eq!(user.read("shard-0.jsonl").lines().count(), 100);
    assert_names(&user.expect(0, "status work/1-100/level-1").out, &["interrupted"]);
}

#[test]
fn a_slurm_job_that_is_requeued_keeps_its_log() {
    for page in [MANUAL, CLUSTERS] {
        assert_names(page, &["#SBATCH --requeue\n#SBATCH --open-mode=append\n"]);
    }
}

#[test]
fn every_mpirun_command_spreads_its_ranks_over_the_machines() {
    let help = ["solve", "resume"].map(|it| User::with(&[""]).expect(0, &format!("help {it}")).out);
    for text in [CLUSTERS, &help[0], &help[1]] {
        let commands = Vec::from_iter(text.lines().filter(|line| line.contains("mpirun -n")));
        assert!(!commands.is_empty());
        commands.iter().for_each(|it| assert_names(it, &["--map-by node --bind-to none"]));
    }
}

#[test]
#[ignore = "it needs GNU parallel, which .ci/run installs"]
fn gnu_parallel_waits_for_a_checkpoint_before_it_kills() {
    let user = User::with(&[""]);
    // This shard takes a second to stop, as one with much memory to save does. It begins late,
    // since parallel cannot stop a job that it has not yet listed.
    let shard = "trap 'sleep 1; touch saved; exit 3' TERM; sleep 2; touch begun; sleep 100 & wait";
    user.write("sokolean", format!("#!/bin/sh\n{shard}\n"));
    let (_, command) = script_with("parallel").split_once("|\n").unwrap();
    let setup = "chmod +x sokolean; echo 1-100 >shards; export PATH=\"$PWD:$PATH\" HOME=\"$PWD\"";
    let job = user.start_shell(&format!("{setup}; exec <shards {}", command.trim()));
    eventually(|| user.path("begun").exists().then_some(()));
    job.signal("TERM");
    job.wait();
    assert!(user.path("saved").exists());
}
