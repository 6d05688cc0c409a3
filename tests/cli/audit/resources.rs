//! Who starts and stops what.

use serde_json::{Value, json};

use super::audit;
use super::report::assert_in_order;
use crate::support::{Project, text};

fn report(files: &[(&str, &str)]) -> Value {
    audit(&Project::with(files), &["--no-run"]).json()
}

/// Each as its name, its resolved name, and how many stops it has.
fn rows(code: &str) -> Vec<String> {
    let row = |it: &Value| {
        let stops = it["stops"].as_array().unwrap().len();
        format!("{}: {}: {stops}", text(&it["name"]), text(&it["resolved_name"]))
    };
    let report = report(&[("a.sh", &format!("#!/bin/bash\n{code}\n"))]);
    report["resources"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn variables_are_filled_in_where_the_code_gives_them() {
    let code = "s=${S:-crew}\ntmux new -d -s \"$s\"\nfor r in a b; do tmux new -d -s \"w-$r\"; done\n\
        tmux new -d -s \"$given\"\nbin=${BIN:-/opt/api}\nnohup \"$bin\" &";
    assert_eq!(
        rows(code),
        ["$given: $given: 0", "$s: crew: 0", "w-$r: w-a or w-b: 0", "$bin: api: 0"]
    );
}

#[test]
fn one_variable_with_two_values_is_two_sessions() {
    let start = |name| format!("#!/bin/bash\ns=${{S:-{name}}}\ntmux new -d -s \"$s\"\n");
    let stop = "#!/bin/bash\ns=${S:-b}\ntmux kill-session -t \"=$s\"\n";
    let report = report(&[("a.sh", &start("a")), ("b.sh", &start("b")), ("stop.sh", stop)]);
    assert_eq!(report["stop_command"], json!({"command": "./stop.sh", "leaves": ["a"]}));
}

#[test]
fn a_kill_after_a_panes_program_is_on_exit() {
    let code = "#!/bin/bash\ntmux new -d -s a\ntmux send-keys -t =a: \"$1; tmux kill-session -t =a\" Enter\n";
    assert_eq!(report(&[("a.sh", code)])["resources"][0]["stops"][0]["trigger"], "on-exit");
}

#[test]
fn servers_are_listed_and_chores_are_not() {
    let code = "python3 -m http.server 80 &\n(cd web && npm run dev) &\ngzip big &\n\
        (kill -0 \"$1\" && kill \"$1\") &\nhelper=$!\nkill \"$helper\"";
    assert_eq!(rows(code), ["http.server: http.server: 0", "npm: npm run dev: 0"]);
}

#[test]
fn a_stop_may_find_its_victims_by_a_search_or_a_port() {
    let code = "nohup relay &\necho 'on port 5173'\nnpm run dev &\nuvicorn app --port 8000 &\n\
        tmux new -d -s dev-a\ntmux new -d -s prod\n\
        kill $(ps aux | grep -v grep | grep relay | awk '{print $2}')\nlsof -ti:5173 | xargs kill\n\
        tmux ls -F '#S' | grep ^dev- | while read -r s; do tmux kill-session -t \"=$s\"; done";
    let expected = [
        "dev-a: dev-a: 1",
        "prod: prod: 0",
        "npm: npm run dev: 1",
        "relay: relay: 1",
        "uvicorn: uvicorn: 0",
    ];
    assert_eq!(rows(code), expected);
}

#[test]
fn a_recipe_stops_when_asked_and_what_ci_starts_needs_no_stop() {
    let job = "on: push\njobs:\n  a:\n    runs-on: ubuntu-24.04\n    steps:\n      - run: docker run -d --name ci db\n";
    let report = report(&[
        (".github/workflows/ci.yml", job),
        ("Makefile", "up:\n\ttmux new -d -s a\ndown:\n\ttmux kill-session -t =a\n"),
        ("stop.sh", "#!/bin/sh\ntmux kill-session -t =a\n"),
    ]);
    let stop = &report["resources"][0]["stops"][0];
    assert_eq!((text(&stop["path"]), text(&stop["trigger"])), ("Makefile", "explicit"));
    assert_eq!(report["resources"][1]["name"], "ci");
    assert_eq!(report["stop_command"]["leaves"], json!([]));
}

#[test]
fn containers_and_screen_sessions_are_listed_with_their_stops() {
    let code = "n=${N:-db}\ndocker run -itd --name=\"$n\" postgres\ndocker run --rm lint\n\
        podman start cache\ndocker rm -f db\ndocker volume rm -f cache\ndocker rm cache\n\
        dc='docker compose'\n$dc -f ops/web.yml up -d\n$dc -f ops/web.yml down\ndocker-compose up\n\
        screen -dmS game java -jar game.jar\nscreen -S game -X stuff 'say hi'\nscreen -S game -X quit";
    let expected = ["game: game: 1", "cache: cache: 0", "$n: db: 1", "web.yml: web.yml: 1"];
    assert_eq!(rows(code), expected);
}

#[test]
fn only_what_ends_a_whole_container_or_project_is_its_stop() {
    let containers = "for n in a b; do docker run -e K=v --name \"$n\" -d db; done\n\
        docker run --rm db psql -d app\ndocker kill -s HUP a\ndocker stop b";
    assert_eq!(rows(containers), ["$n: a: 0", "$n: b: 1"]);
    assert_eq!(rows("docker start a\ndocker ps -q | xargs docker stop"), ["a: a: 1"]);
    let projects = "(cd api; docker compose up -d; docker compose stop worker)\n\
        (cd web; docker compose -f compose.yml up -d; docker compose down)";
    assert_eq!(rows(projects), ["api/: api/: 0", "web/: web/: 1"]);
}

#[test]
fn a_goal_or_a_tested_argument_may_be_the_stop_command() {
    let start = ("up.sh", "#!/bin/sh\ndocker compose up -d\n");
    for (stop, command) in [
        (("Makefile", "down:\n\t@echo stopping\n\tdocker compose down\n"), "make down"),
        (("package.json", r#"{"scripts": {"stop": "docker compose down"}}"#), "npm run stop"),
        (("ctl", "#!/bin/sh\nif [ \"$1\" = stop ]; then docker compose down; fi\n"), "./ctl stop"),
    ] {
        assert_eq!(
            report(&[start, stop])["stop_command"],
            json!({"command": command, "leaves": []})
        );
    }
}

#[test]
fn a_stop_that_leaves_a_container_does_not_stop_everything() {
    let start = "#!/bin/bash\ndocker compose up -d\ntmux new -d -s a\n";
    let report = report(&[("up.sh", start), ("stop.sh", "#!/bin/bash\ntmux kill-session -t =a\n")]);
    assert_eq!(report["stop_command"]["leaves"], json!(["docker compose"]));
    assert_eq!(report["resources"][1]["kind"], "compose-project");
}

#[test]
fn the_report_gives_the_command_that_stops_everything_or_says_that_there_is_none() {
    let start = "start) tmux new -d -s a; nohup api & echo $! >run/api.pid ;;";
    let stop =
        "stop) tmux kill-session -t =a; for f in run/*.pid; do kill \"$(cat \"$f\")\"; done ;;";
    for (arms, words) in [
        (format!("{start}\n{stop}"), "To stop everything, run `./ctl stop`."),
        (start.to_owned(), "There is no command that stops everything."),
    ] {
        let project =
            Project::with(&[("ctl", &format!("#!/bin/bash\ncase $1 in\n{arms}\nesac\n"))]);
        let text = project.shdrift(&["audit", "--no-run"]).stdout;
        assert_in_order(&text, &["Who starts and stops what", words]);
    }
}

#[test]
fn a_sourced_file_that_does_not_exist_is_said_so_behind_a_directive_too() {
    let source = |path| format!("# shellcheck source=/dev/null\n. \"{path}\"\n");
    let lines = ["$here/gone.sh", "$here/lib.sh", "/etc/gone", "$1"].map(source).concat();
    let code = format!("#!/bin/bash\nhere=$(dirname \"$0\")\n{lines}. ./lost.sh\n");
    let report = report(&[("a.sh", &code), ("lib.sh", "")]);
    let links = report["chain"]["links"].as_array().unwrap().iter();
    let missing: Vec<_> = links.filter(|it| it["missing"] == true).map(|it| &it["line"]).collect();
    assert_eq!(missing, [4, 11]);
    let text = Project::with(&[("a.sh", &code)]).shdrift(&["audit", "--no-run"]).stdout;
    assert_in_order(
        &text,
        &["does not exist in the project", "gone.sh", "not followed", "/etc/gone"],
    );
}
