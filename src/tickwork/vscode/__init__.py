"""Packages the VS Code extension for this installation. Its source is in editors/vscode."""
