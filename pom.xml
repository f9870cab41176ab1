<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.weir</groupId>
  <artifactId>weir-parent</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>
  <name>Weir</name>
  <description>Rate limits and two-level caching on stock Redis, for Spring Boot</description>

  <modules>
    <module>library-parent</module>
    <module>autoconfigure</module>
    <module>starter</module>
    <module>boot3-starter</module>
    <module>sample-app</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- Boot is imported and is not the parent, so that a module can choose another version. -->
    <spring-boot.version>4.2.0</spring-boot.version>
    <spring-boot3.version>3.5.16</spring-boot3.version>
    <!-- The versions of Spring Cloud Gateway that go with them. -->
    <gateway.version>5.1.0</gateway.version>
    <gateway4.version>4.3.0</gateway4.version>
    <!-- Compiles the Kotlin tests. It is the version that Boot manages. -->
    <kotlin.version>2.4.21</kotlin.version>
    <!-- They are compiled again on every build, so a build that runs none of them sets this to none. -->
    <kotlin.phase>process-test-classes</kotlin.phase>
    <embedded-redis.version>1.4.4</embedded-redis.version>
    <!-- Only the sample runs, so that `mvn spring-boot:run` works from the root. -->
    <spring-boot.run.skip>true</spring-boot.run.skip>
    <!-- Test JVMs are short-lived: the optimising compiler costs them more than it gives. Without it, the
         code cache is by default too small. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xmx1g</argLine>
    <!-- Many tests wait for servers to fail and return, so two JVMs pay off even on two cores. -->
    <forkCount>2</forkCount>
    <errorprone.options>-Xplugin:ErrorProne -XepExcludedPaths:.*/generated-(test-)?sources/.*</errorprone.options>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>dev.weir</groupId>
        <artifactId>weir-spring-boot-autoconfigure</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.weir</groupId>
        <artifactId>weir-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>com.github.codemonstur</groupId>
        <artifactId>embedded-redis</artifactId>
        <version>${embedded-redis.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
          <configuration>
            <archive>
              <manifest>
                <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
              </manifest>
            </archive>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-maven-plugin</artifactId>
          <version>${spring-boot.version}</version>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <!-- The same on every machine. ReleasedNamesTest also needs nodes that RollingDeployTest has not yet used. -->
          <runOrder>alphabetical</runOrder>
          <properties>
            <!-- Each test has a thread of its own, because a caller that waits for a load ignores an interrupt. -->
            <configurationParameters>
              junit.jupiter.execution.timeout.default = 20s
              junit.jupiter.execution.timeout.beforeall.method.default = 2m
              junit.jupiter.execution.timeout.thread.mode.default = SEPARATE_THREAD
              junit.jupiter.execution.timeout.mode = disabled_on_debug
            </configurationParameters>
          </properties>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Leaves out the tests that take longest. CI sets test.slow. -->
    <profile>
      <id>quick</id>
      <activation>
        <property>
          <name>!test.slow</name>
        </property>
      </activation>
      <properties>
        <excludedGroups>slow</excludedGroups>
      </properties>
    </profile>
    <profile>
      <id>benchmarks</id>
      <modules>
        <module>benchmarks</module>
      </modules>
    </profile>
    <!-- Compares this code with a release. .ci/compatibility builds the release and runs this profile. -->
    <profile>
      <id>compatibility</id>
      <modules>
        <module>compatibility/boot3-node</module>
        <module>compatibility</module>
      </modules>
    </profile>
    <profile>
      <id>protocols</id>
      <modules>
        <module>protocols</module>
      </modules>
    </profile>
    <profile>
      <id>history</id>
      <modules>
        <module>history</module>
      </modules>
    </profile>
    <!-- Spotless and Error Prone on all Java, ktlint on Kotlin, NullAway on the source. Needs JDK 17. -->
    <profile>
      <id>lint</id>
      <properties>
        <!-- The first warning ends the compilation. Set this to false to see them all. -->
        <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
      </properties>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>3.11.0</version>
            <configuration>
              <java>
                <includes>
                  <include>src/*/java/**/*.java</include>
                  <include>.ci/**/*.java</include>
                </includes>
                <palantirJavaFormat>
                  <version>2.103.0</version>
                </palantirJavaFormat>
              </java>
              <kotlin>
                <includes>
                  <include>src/*/kotlin/**/*.kt</include>
                </includes>
                <ktlint>
                  <version>1.8.0</version>
                  <editorConfigOverride>
                    <ktlint_code_style>intellij_idea</ktlint_code_style>
                    <max_line_length>120</max_line_length>
                  </editorConfigOverride>
                </ktlint>
              </kotlin>
            </configuration>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <compilerArgs>
                <arg>-Xlint:unchecked,rawtypes,deprecation</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.42.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.options} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=dev.weir -XepOpt:NullAway:CustomContractAnnotations=org.springframework.lang.Contract</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone.options} -Xep:NullAway:OFF -XepOpt:NullAway:AnnotatedPackages=dev.weir</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
