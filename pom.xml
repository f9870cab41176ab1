<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.springframework.boot</groupId>
    <artifactId>spring-boot-starter-parent</artifactId>
    <version>4.2.0</version>
    <relativePath/>
  </parent>

  <groupId>dev.weir</groupId>
  <artifactId>weir-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <name>Weir</name>
  <description>Rate limits and two-level caching on stock Redis, for Spring Boot</description>

  <modules>
    <module>autoconfigure</module>
    <module>starter</module>
    <module>sample-app</module>
  </modules>

  <properties>
    <java.version>17</java.version>
    <embedded-redis.version>1.4.4</embedded-redis.version>
    <!-- Only the sample runs, so that `mvn spring-boot:run` works from the root. -->
    <spring-boot.run.skip>true</spring-boot.run.skip>
    <!-- Test JVMs are short-lived: the optimising compiler costs them more than it gives. -->
    <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx1g</argLine>
    <!-- Many tests wait for servers to fail and return, so two JVMs pay off even on two cores. -->
    <forkCount>2</forkCount>
    <errorprone.options>-Xplugin:ErrorProne -XepExcludedPaths:.*/generated-(test-)?sources/.*</errorprone.options>
  </properties>

  <dependencyManagement>
    <dependencies>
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
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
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
        <module>compatibility</module>
      </modules>
    </profile>
    <!-- Spotless and Error Prone on all code, NullAway on the source. Needs JDK 17. -->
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
