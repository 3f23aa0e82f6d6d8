# shellcheck shell=sh
# Runs one command of the `[web_server]` settings, and records its exit status. `run_folder.rs`
# starts this script as the leader of a new process group, which `end_run.sh` later kills.
#
#   $1  the user's command line
#   $2  the file to write the exit status to
#   $3  the file that lists the run's process groups

# List the group first, so that the command never runs without being stopped at the end of the run.
echo $$ >> "$3" || exit

/bin/sh -c "$1"
echo $? > "$2"

# Stay alive until the run ends. Otherwise the system could give this group's id to an unrelated
# process, which would then be killed in its place.
exec sleep 2147483647
