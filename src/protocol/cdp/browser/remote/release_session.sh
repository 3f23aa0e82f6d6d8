# shellcheck shell=sh
# Ends a WebDriver session if the test process exits without having ended it. `webdriver.rs` starts
# this script for each session, with a pipe from the test process as its standard input.
#
# Environment:
#   SESSION    the session's URL, which may hold a password
#   JSON_TYPE  the content type that the server demands

# Find the standard tools whatever PATH the tests have, and survive the signals that end a run.
PATH="$PATH:/usr/bin:/bin"
trap '' INT TERM HUP

# The test process writes "done" if it has dealt with the session. Any other line, or the end of
# the input, means that it has not.
read -r line
[ "$line" = "done" ] && exit

# curl reads the URL from its input (-K -), because other users can see a program's arguments.
printf 'url = "%s"\n' "${SESSION-}" |
    curl -s -g -m 15 --retry 2 --retry-max-time 15 -X DELETE -H "Content-Type: ${JSON_TYPE-}" -K -
