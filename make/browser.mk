# Tests the HTML report in Chromium. One browser serves all tests, so they run in one process.
.PHONY: test-browser

test-browser:
	@scripts/install-packages build test browser
	@$(MAKE) test-build
	$(PYTEST) -n 0 tests/browser
