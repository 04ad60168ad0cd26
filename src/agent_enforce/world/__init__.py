"""Files, environment, git, platform and date, behind one object."""
