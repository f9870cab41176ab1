<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.weir</groupId>
    <artifactId>weir-library-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../library-parent</relativePath>
  </parent>

  <artifactId>weir-spring-boot3-starter</artifactId>
  <name>Weir starter for Boot 3.5</name>
  <description>The code and tests of the autoconfigure module, built on Spring Boot 3.5</description>

  <properties>
    <spring-boot.version>${spring-boot3.version}</spring-boot.version>
    <gateway.artifact>spring-cloud-gateway-server</gateway.artifact>
    <gateway.version>${gateway4.version}</gateway.version>
    <kotlin.version>1.9.25</kotlin.version>
    <jackson3.version>3.1.8</jackson3.version>
    <!-- The tests would double the time of a build, so they run only with -Pboot3-tests. -->
    <maven.test.skip>true</maven.test.skip>
    <main.sources>${project.build.directory}/generated-sources/library</main.sources>
    <test.sources>${project.build.directory}/generated-test-sources/library</test.sources>
  </properties>

  <dependencyManagement>
    <dependencies>
      <!-- The tests use @ParameterizedClass, which Boot 3.5's JUnit lacks. -->
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>5.14.5</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter</artifactId>
    </dependency>
    <!-- Jackson 3's parser has packages of its own and no dependencies, so it leaves the application's Jackson 2 alone. -->
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>${jackson3.version}</version>
    </dependency>
    <!-- The actuator's classes carry these annotations, and the compiler warns where they are missing. -->
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-annotations</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>${jackson3.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-web</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <ant antfile="copy-library.xml">
                  <property name="main.sources" value="${main.sources}"/>
                  <property name="test.sources" value="${test.sources}"/>
                </ant>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <version>3.6.2</version>
        <executions>
          <execution>
            <id>main-copy</id>
            <goals>
              <goal>add-source</goal>
            </goals>
            <configuration>
              <sources>${main.sources}/java</sources>
            </configuration>
          </execution>
          <execution>
            <id>test-copy</id>
            <goals>
              <goal>add-test-source</goal>
            </goals>
            <configuration>
              <sources>${test.sources}/java</sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <!-- Boot 3.5's Reactor Netty can stop reading a kept-alive connection when a request follows a reply at once. -->
            <server.netty.max-keep-alive-requests>1</server.netty.max-keep-alive-requests>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>${main.sources}/resources</directory>
      </resource>
    </resources>
    <testResources>
      <testResource>
        <directory>${test.sources}/resources</directory>
      </testResource>
    </testResources>
  </build>

  <profiles>
    <profile>
      <id>boot3-tests</id>
      <properties>
        <maven.test.skip>false</maven.test.skip>
      </properties>
    </profile>
  </profiles>
</project>
