#include "TestSupport.h"
#include "vyre/Vulkan/Vulkan.h"

#include <gmock/gmock.h>

namespace vyre::test {
namespace {

std::vector<Target> fourDevices() {
  std::vector<Target> Devices;
  for (const auto &[Name, Kind] :
       {std::pair("Soft 15", DeviceKind::Software), std::pair("Acme Small", DeviceKind::Integrated),
        std::pair("Acme Big", DeviceKind::Discrete),
        std::pair("Other Big", DeviceKind::Discrete)}) {
    Devices.emplace_back().Name = Name;
    Devices.back().Kind = Kind;
  }
  return Devices;
}

TEST(Selection, PrefersDiscreteThenIntegratedThenSoftware) {
  const std::vector<Target> Devices = fourDevices();
  EXPECT_EQ(unwrap(selectDevice(Devices, "auto")), 2U);
  EXPECT_EQ(unwrap(selectDevice(ArrayRef(Devices).take_front(2), "auto")), 1U);
  EXPECT_EQ(unwrap(selectDevice(ArrayRef(Devices).take_front(1), "auto")), 0U);
}

TEST(Selection, TakesAnIndexOrAPartOfAName) {
  EXPECT_EQ(unwrap(selectDevice(fourDevices(), "3")), 3U);
  EXPECT_EQ(unwrap(selectDevice(fourDevices(), "SOFT")), 0U);
  EXPECT_EQ(unwrap(selectDevice(fourDevices(), "acme")), 2U);
}

TEST(Selection, GoesRoundTheBestMatchesForTheRanksOfAHost) {
  EXPECT_EQ(unwrap(selectDevice(fourDevices(), "auto", 1)), 3U);
  EXPECT_EQ(unwrap(selectDevice(fourDevices(), "auto", 2)), 2U);
  EXPECT_EQ(unwrap(selectDevice(fourDevices(), "acme", 1)), 2U);
  EXPECT_EQ(unwrap(selectDevice(fourDevices(), "1", 1)), 1U);
}

TEST(Selection, DoesNotTakeAWrongIndexForAName) {
  const FailureReport Refusal = takeFailure(selectDevice(fourDevices(), "5").takeError());
  EXPECT_EQ(Refusal.Code, ExitCode::CannotRun);
  EXPECT_THAT(Refusal.Message, testing::HasSubstr("0 for 'Soft 15', 1 for 'Acme Small'"));
}

TEST(Selection, OpensTheDeviceThatIsListed) {
  const std::vector<Target> Listed = unwrap(listVulkanDevices());
  VulkanOptions Options;
  Options.Selector = std::to_string(Listed.size() - 1);
  EXPECT_EQ(unwrap(openVulkanDevice(Options))->target(), Listed.back());
}

} // namespace
} // namespace vyre::test
