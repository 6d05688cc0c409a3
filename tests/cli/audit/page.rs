//! The HTML page, as headless Chromium builds it.

use super::crew;
use super::report::{STORY, assert_in_order};
use crate::support::{Outcome, Project};

/// Opens the page in a frame of this width, and gives what `expression` says of its document.
fn ask(project: &Project, width: usize, expression: &str) -> String {
    let page = project.shdrift(&["audit", "--format", "html"]).expect_status(1).stdout;
    let viewer = Project::with(&[("page.html", &page)]);
    let report =
        format!("document.body.textContent = (page => {expression})(this.contentDocument)");
    viewer.write(
        "frame.html",
        format!("<iframe src=page.html width={width} onload=\"{report}\"></iframe>"),
    );
    let mut chromium = viewer.command("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    chromium.arg(format!("--user-data-dir={}", viewer.path("profile").display()));
    // Chromium refuses to start as root with its own sandbox.
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.args(["--allow-file-access-from-files", "--dump-dom"]);
    let dom = Outcome::of(chromium.arg(viewer.path("frame.html"))).expect_status(0).stdout;
    let body = dom.split_once("<body>").and_then(|it| it.1.rsplit_once("</body>"));
    body.unwrap_or_else(|| panic!("no answer in {dom}")).0.to_owned()
}

#[test]
fn the_page_tells_the_story() {
    assert_in_order(&ask(&crew(), 1200, "page.body.innerText"), &STORY);
}

#[test]
fn the_map_has_a_colour_for_each_shell() {
    let project = Project::with(&[
        ("main", "#!/bin/bash\n. ./a.sh\n./b.sh\n./c.sh\n"),
        ("a.sh", "#!/bin/zsh\necho ${1:l}\n"),
        ("b.sh", "#!/bin/zsh\n"),
        ("c.sh", "#!/bin/sh\n"),
    ]);
    let fills = "[...page.querySelectorAll('svg rect')].map(it => page.defaultView.getComputedStyle(it).fill).join(';')";
    let fills = ask(&project, 1200, fills);
    let [main, a, b, c] = fills.split(';').collect::<Vec<_>>()[..] else { panic!("{fills}") };
    assert!(main == a && a != b && b != c && a != c, "{fills}");
}

#[test]
fn script_text_stays_text_and_nothing_is_loaded() {
    let markup = "<img src=x onerror=alert(1)><script>";
    let code = format!(
        "#!/bin/bash\nx='</PRE></svg>{markup}'; echo \"${{x:l}}\"\n. \"$a{markup}\"\ntmux new-session -d -s '{markup}' work\n"
    );
    let project = Project::with(&[(&format!("\"'{markup}.sh"), &code)]);
    let question = "[page.querySelectorAll('script, img, link, iframe, [src], [onerror], a:not([href^=\\'#\\'])').length, \
        ...['article .code', '.runs', 'svg', 'table', '#gaps'].map(it => page.querySelector(it).textContent.includes('onerror=alert(1)>'))].join()";
    assert_eq!(ask(&project, 1200, question), "0,true,true,true,true,true");
}

#[test]
fn a_large_project_is_folded_and_fits_a_phone() {
    let project = Project::empty();
    for number in 0..150 {
        let code = format!("#!/bin/bash\n. ./lib.sh\ntmux kill-server # {}\n", "x".repeat(900));
        project.write(&format!("{}{number}.sh", "long".repeat(20)), code);
    }
    project.write("lib.sh", "");
    let question = "[page.querySelectorAll('article').length, page.querySelectorAll('section > article').length, \
        page.documentElement.scrollWidth <= page.documentElement.clientWidth].join()";
    assert_eq!(ask(&project, 400, question), "150,4,true");
}
