#!/bin/sh
# Runs the flow in $1 against a page that has the buttons Checkout and Pay, and nothing else.
echo run >>runs
grep -o 'Click "[^"]*"' "$1" | while read -r step; do
	case $step in
	'Click "Checkout"' | 'Click "Pay"') echo "[PASS] $step" ;;
	'Click "Covered"') echo "error: $step: another element would receive the click" && exit 1 ;;
	*) echo "error: element for step '$step' not found" && exit 1 ;;
	esac
done
