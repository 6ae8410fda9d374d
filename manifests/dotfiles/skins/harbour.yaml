name: harbour
description: Sea blue and rope
colors:
  banner_border: "#2F6690"
  banner_title: "#D9C5A0"
  ui_accent: "#81C3D7"
