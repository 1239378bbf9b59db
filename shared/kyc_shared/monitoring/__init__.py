"""The parts of monitoring that its service, the commands and the console all use."""
