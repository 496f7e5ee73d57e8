# Make the status `<<status>>` required in the branch's rules, and not one of these jobs.
name: <<name>>
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled, ready_for_review, converted_to_draft]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:
permissions: {}
env:
  # Where pip gets the engine, such as a git URL with a commit.
  SOURCE: <<source>>
  COMMIT: ${{ github.event.pull_request.head.sha || github.sha }}
jobs:
  # This job runs the change's code. Give it no secret and no permission to write.
  run:
    name: Run the checks
    # A review, a label or a new title needs no new run.
    if: >-
      github.event_name == 'merge_group' || github.event.changes.base ||
      contains(fromJSON('["opened", "synchronize", "reopened"]'), github.event.action)
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - name: Install the engine
        working-directory: ${{ runner.temp }}
        run: pipx install "${SOURCE:?set the repository variable POLICY_ENGINE_SOURCE}"
      - uses: actions/checkout@v6
        with:
          ref: ${{ env.COMMIT }}
          fetch-depth: 0
          persist-credentials: false
      # Put the project's own set-up here: its toolchain and its dependencies.
      - name: Set the project up
        run: <<setup>>
      - name: Run what the policy wants
        run: policy-engine ci run<<folder>> --out "$RUNNER_TEMP/runs.jsonl"
      - uses: actions/upload-artifact@v6
        with:
          name: <<name>>-runs-${{ env.COMMIT }}
          path: ${{ runner.temp }}/runs.jsonl
          overwrite: true

  # This job only reads the change. Add no step that runs or installs any of it.
  judge:
    name: Post the status
    needs: run
    if: ${{ !cancelled() && github.event.pull_request.state != 'closed' }}
    runs-on: ubuntu-latest
    concurrency: <<name>>-${{ github.event.pull_request.head.sha || github.sha }}
    permissions:
      actions: read
      checks: read
      contents: read
      pull-requests: write
      statuses: write
    steps:
      - name: Install the engine
        working-directory: ${{ runner.temp }}
        run: pipx install "${SOURCE:?set the repository variable POLICY_ENGINE_SOURCE}" && pipx inject policy-engine z3-solver
      - uses: actions/checkout@v6
        with:
          ref: ${{ env.COMMIT }}
      - name: Judge the change
        id: judge
        env:
          GITHUB_TOKEN: ${{ github.token }}
          # Only for code owners that are teams: a token that may read the organisation's members.
          POLICY_ENGINE_TEAM_TOKEN: ${{ secrets.POLICY_ENGINE_TEAM_TOKEN }}
        # The status carries the verdict. A job that failed for a closed gate would stay red after an approval.
        run: policy-engine ci judge<<folder>> --evidence "artifact:<<name>>-runs-$COMMIT" --publish --format github || [ $? = 1 ]
      - name: Take an earlier success back
        if: ${{ failure() && steps.judge.outcome == 'skipped' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          STATUS: <<unjudged>>
        run: >-
          curl --fail --silent --show-error --header "Authorization: Bearer $GITHUB_TOKEN" --data "$STATUS"
          "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/statuses/$COMMIT"
