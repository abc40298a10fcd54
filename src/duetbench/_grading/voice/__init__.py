"""What grading adds for a phone call: turn-taking, recognition errors and mishearings."""
