# Judges a pull request again when a workflow ends. A fork's own jobs may not post a status, so this one does it for them.
name: <<name>>-again
on:
  workflow_run:
    # Add each workflow whose checks the policy requires.
    workflows: [<<name>>]
    types: [completed]
permissions: {}
env:
  SOURCE: <<source>>
  COMMIT: ${{ github.event.workflow_run.head_sha }}
jobs:
  # This job only reads the change. Add no step that runs or installs any of it.
  judge:
    name: Post the status
    # After a review, the event does not show whether the request is a fork's.
    if: >-
      startsWith(github.event.workflow_run.event, 'pull_request') &&
      (github.event.workflow_run.name != '<<name>>' || github.event.workflow_run.event == 'pull_request_review' ||
      github.event.workflow_run.head_repository.id != github.event.repository.id)
    runs-on: ubuntu-latest
    concurrency: <<name>>-${{ github.event.workflow_run.head_sha }}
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
      - name: Fetch the change
        run: git fetch --no-tags origin "$COMMIT" && git switch --detach "$COMMIT"
      - name: Judge the change
        id: judge
        # The status carries the verdict, or the error. A request that has been merged or pushed to meanwhile needs none.
        continue-on-error: true
        env:
          GITHUB_TOKEN: ${{ github.token }}
          POLICY_ENGINE_TEAM_TOKEN: ${{ secrets.POLICY_ENGINE_TEAM_TOKEN }}
        run: policy-engine ci judge<<folder>> --evidence "artifact:<<name>>-runs-$COMMIT" --publish || [ $? = 1 ]
      - name: Take an earlier success back
        if: ${{ failure() && steps.judge.outcome == 'skipped' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          STATUS: <<unjudged>>
        run: >-
          curl --fail --silent --show-error --header "Authorization: Bearer $GITHUB_TOKEN" --data "$STATUS"
          "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/statuses/$COMMIT"
