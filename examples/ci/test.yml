# A GitHub workflow for an engine's repository: copy it to .github/workflows/.
# Set the variables ROOKERY_ARBITER and ROOKERY_DOWNLOAD (the address of a `rookery` binary),
# and the secret ROOKERY_TOKEN (an author's token).
name: Strength
on: pull_request
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    # A fork's pull request gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.head_ref }}
          # The fork point needs the whole history.
          fetch-depth: 0
          submodules: recursive
      - name: Install Rookery
        env:
          DOWNLOAD: ${{ vars.ROOKERY_DOWNLOAD }}
        run: |
          curl --fail --location --output "$RUNNER_TEMP/rookery" "$DOWNLOAD"
          chmod +x "$RUNNER_TEMP/rookery"
      # If the job runs out of time, the test goes on, and running the job again waits for it.
      - name: Test the change
        env:
          ROOKERY_ARBITER: ${{ vars.ROOKERY_ARBITER }}
          ROOKERY_TOKEN: ${{ secrets.ROOKERY_TOKEN }}
        run: '"$RUNNER_TEMP/rookery" test --markdown "$RUNNER_TEMP/summary.md"'
      - name: Show the result
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/summary.md" >>"$GITHUB_STEP_SUMMARY"
