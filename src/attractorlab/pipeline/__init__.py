"""What the workflow needs beyond the science: its plan of jobs, their keys, and running one."""
