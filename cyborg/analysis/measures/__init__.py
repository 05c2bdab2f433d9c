"""What can be measured of a member: accuracy, detection theory, slopes and metacognition."""
