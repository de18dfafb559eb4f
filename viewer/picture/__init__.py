"""What a picture is: its pixels, planes, colour space and metadata. No driver, no decoder."""
