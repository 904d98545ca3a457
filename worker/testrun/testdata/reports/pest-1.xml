<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="" tests="6" assertions="5" errors="0" warnings="0" failures="1" skipped="1" time="0.013157">
    <testsuite name="P\Tests\CartTest" file="/workspace/tests/CartTest.php" tests="5" assertions="4" errors="0" warnings="0" failures="1" skipped="1" time="0.012996">
      <testcase name="it adds an item" class="Tests\CartTest" classname="Tests.CartTest" file="/workspace/tests/CartTest.php" assertions="1" time="0.012096"/>
      <testcase name="it totals: with tax" class="Tests\CartTest" classname="Tests.CartTest" file="/workspace/tests/CartTest.php" assertions="1" time="0.000313">
        <failure type="PHPUnit\Framework\ExpectationFailedException">/workspace/tests/CartTest.php::it totals: with tax
Failed asserting that 10 is identical to 12.

/workspace/vendor/pestphp/pest/src/Expectation.php:276
/workspace/tests/CartTest.php:3
/workspace/vendor/pestphp/pest/src/Factories/TestCaseFactory.php:151
/workspace/vendor/pestphp/pest/src/Concerns/Testable.php:301
/workspace/vendor/pestphp/pest/src/Support/ExceptionTrace.php:29
/workspace/vendor/pestphp/pest/src/Concerns/Testable.php:300
/workspace/vendor/pestphp/pest/src/Concerns/Testable.php:278
/workspace/vendor/pestphp/pest/src/Console/Command.php:119</failure>
      </testcase>
      <testcase name="later" class="Tests\CartTest" classname="Tests.CartTest" file="/workspace/tests/CartTest.php" assertions="0" time="0.000342">
        <skipped/>
      </testcase>
      <testcase name="it counts with (1)" class="Tests\CartTest" classname="Tests.CartTest" file="/workspace/tests/CartTest.php" assertions="1" time="0.000195"/>
      <testcase name="it counts with (2)" class="Tests\CartTest" classname="Tests.CartTest" file="/workspace/tests/CartTest.php" assertions="1" time="0.000051"/>
    </testsuite>
    <testsuite name="P\Tests\OtherTest" file="/workspace/tests/OtherTest.php" tests="1" assertions="1" errors="0" warnings="0" failures="0" skipped="0" time="0.000161">
      <testcase name="other" class="Tests\OtherTest" classname="Tests.OtherTest" file="/workspace/tests/OtherTest.php" assertions="1" time="0.000161"/>
    </testsuite>
  </testsuite>
</testsuites>
