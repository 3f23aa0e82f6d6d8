# shellcheck shell=sh
# Waits until a browser is no longer needed, and then kills it and removes its temporary folder.
# `shell.rs` builds the command that runs this script.
#
# For a browser that ends with the test process:
#   $1  the browser's folder
#   The standard input is a pipe from the test process. Its first line is the id of the browser's
#   process group. A second line, or the end of the input, starts the cleanup.
#
# For a browser that the test processes of a nextest run use one after another:
#   $1  the browser's folder
#   $2  nextest's process id
#   $3  a file that a test process removes to have the browser ended
#   $4  the id of the browser's process group
#   The standard input and output are the browser's pipes, and must not be read or written.

# Find the standard tools whatever PATH the tests have. Ignore the signals that stop the tests, such
# as that of Ctrl-C, so that the cleanup still happens.
PATH="$PATH:/usr/bin:/bin"
trap '' INT TERM HUP

if [ -n "$2" ]; then
    group=$4
    # Wait until nextest, the file or the browser is gone. Signal 0 only checks for a process.
    while kill -0 "$2" && [ -e "$3" ] && kill -s 0 -- "-$group"; do sleep 0.1; done
else
    read -r group
    read -r _
fi

# `$group` is an empty string if the browser was never started.
[ -n "$group" ] && kill -s KILL -- "-$group"

# A process that is being killed can still create a file, which makes `rm` fail. So try again.
for _ in 1 2 3 4 5 6 7 8 9 10; do
    rm -rf -- "$1" && break
    sleep 0.1
done
