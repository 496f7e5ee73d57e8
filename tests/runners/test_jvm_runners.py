import os

import pytest
from collected import collect, failures, needs, outcomes, read
from gitproject import GitProject

DEBIAN = "/usr/share/maven-repo"
PLUGINS = f"{DEBIAN}/org/apache/maven/plugins"
TESTS = {
    "src/test/java/a/ATest.java": """package a;
    import org.junit.*;
    public class ATest {
        @Test public void passes() {}
        @Test public void fails() { Assert.fail("the cause"); }
        @Test @Ignore public void ignored() {}
    }"""
}
EXPECTED = {"a.ATest::fails": "failed", "a.ATest::ignored": "skipped", "a.ATest::passes": "passed"}

pytestmark = pytest.mark.skipif(
    not all(os.path.isdir(f"{PLUGINS}/maven-{name}-plugin") for name in ("surefire", "compiler", "resources")),
    reason="these builds run offline, on Debian's packages",
)


def pom():
    def plugin(name):
        versions = [each for each in os.listdir(f"{PLUGINS}/maven-{name}-plugin") if each[0].isdigit()]
        newest = max(versions, key=lambda version: [int(part) for part in version.split(".") if part.isdigit()])
        return f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{newest}</version></plugin>"

    return f"""<project><modelVersion>4.0.0</modelVersion>
    <groupId>a</groupId><artifactId>a</artifactId><version>1</version>
    <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
    </properties><dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
    <build><plugins>{"".join(map(plugin, ("surefire", "compiler", "resources")))}</plugins></build></project>"""


@needs("mvn", "javac")
def test_maven(tmp_path):
    command = f"mvn -B --offline -Dmaven.repo.local={DEBIAN} test"
    results = collect(tmp_path, f"{command} -Dmaven.test.failure.ignore", {"pom.xml": pom(), **TESTS}, exits=0)
    assert (results.runner, outcomes(results)) == ("maven", EXPECTED)
    assert failures(results) == {"a.ATest::fails": "the cause"}
    assert read(tmp_path, f"{command} -DskipTests", "[INFO] BUILD SUCCESS\n") == ("maven", [])


def test_a_compile_error_under_maven(tmp_path):
    output = f"[ERROR] Failed to execute goal: Compilation failure\n[ERROR] {tmp_path}/B.java:[1,14] ';' expected\n"
    assert failures(read(tmp_path, "mvn test", output)) == {"(maven did not compile)": "B.java:[1,14] ';' expected"}


@needs("gradle", "javac")
def test_gradle(tmp_path):
    script = """apply plugin: "java"
    dependencies { testImplementation files("/usr/share/java/junit4.jar", "/usr/share/java/hamcrest.jar") }
    test { ignoreFailures = true }"""
    command = f"gradle --offline --no-daemon --gradle-user-home {tmp_path}/.home -q test"
    GitProject(tmp_path, {".gitignore": "build/"})
    results = collect(tmp_path, command, {"build.gradle": script, **TESTS}, exits=0)
    assert (results.runner, outcomes(results)) == ("gradle", EXPECTED)
    assert outcomes(collect(tmp_path, command, exits=0)) == EXPECTED  # with nothing changed


@pytest.mark.parametrize("command", ["gradle -q test", "gradle test"])
def test_no_old_or_committed_report_of_gradle_counts(tmp_path, command):
    report, committed = '<testsuite><testcase name="a"/></testsuite>', "docs/test-results/testClasses/TEST-A.xml"
    repo = GitProject(tmp_path, {".gitignore": "build/", committed: report})
    repo.write("build/test-results/test/TEST-A.xml", report)
    assert read(tmp_path, command, "> Task :testClasses UP-TO-DATE\n> Task :test NO-SOURCE\n") == ("gradle", [])
    assert repo.git("status", "--porcelain") == ""
