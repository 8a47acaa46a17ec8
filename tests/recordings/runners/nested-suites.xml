<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="calc" time="0.011986" disabled="0" errors="0" tests="3" failures="1" skipped="1" hostname="host">
		<testcase name="passes" time="0.009230" classname="test"/>
		<testsuite name="inner" time="0.000959" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="host">
			<testcase name="fails" time="0.000553" classname="test" failure="no">
				<failure type="testCodeFailure" message="no">
Error [ERR_TEST_FAILURE]: no
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: no
      at TestContext.&lt;anonymous> (file:///project/n.js:2:90)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.start (node:internal/test_runner/test:702:17)
      at node:internal/test_runner/test:1133:71
      at node:internal/per_context/primordials:482:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:450:29)
      at node:internal/per_context/primordials:482:9
      at Array.map (&lt;anonymous>)
}
				</failure>
			</testcase>
		</testsuite>
		<testcase name="skipped" time="0.000163" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<!-- tests 3 -->
	<!-- suites 2 -->
	<!-- pass 1 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 836.13889 -->
</testsuites>
